{{/* `pods`, with what a section names in their place, as YAML. Takes (list ROOT SECTION). */}}
{{- define "reeve.podValues" -}}
{{- $values := deepCopy (first .).Values.pods -}}
{{- range $key, $value := last . -}}{{- $_ := set $values $key $value -}}{{- end -}}
{{- /* Changing one key must not drop the rest of the restricted profile. */ -}}
{{- $_ := set $values "podSecurityContext" (mergeOverwrite (deepCopy (first .).Values.pods.podSecurityContext) $values.podSecurityContext) -}}
{{- toYaml $values -}}
{{- end -}}

{{/* A Pod template's labels and annotations. Takes (list ROOT POD-VALUES COMPONENT). */}}
{{- define "reeve.podMetadata" -}}
{{- $pod := index . 1 -}}
labels:
  {{- merge (include "reeve.selector" (list (first .) (last .)) | fromYaml) $pod.podLabels | toYaml | nindent 2 }}
{{- with $pod.podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* What every Pod's spec has in common. Takes (list ROOT POD-VALUES COMPONENT). */}}
{{- define "reeve.podSpec" -}}
{{- $root := first . -}}
{{- $pod := index . 1 -}}
{{- /* A Service named reeve-nats would otherwise set REEVE_NATS_PORT and more, which look like settings. */ -}}
enableServiceLinks: false
securityContext:
  {{- toYaml $pod.podSecurityContext | nindent 2 }}
{{- range $key, $value := pick $pod "priorityClassName" "nodeSelector" "tolerations" "affinity" | merge (pick $root.Values "imagePullSecrets") }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
topologySpreadConstraints:
{{- if $pod.topologySpreadConstraints }}
  {{- toYaml $pod.topologySpreadConstraints | nindent 2 }}
{{- else }}
  {{- $selector := include "reeve.selector" (list $root (last .)) }}
  {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- $selector | nindent 8 }}
  {{- end }}
{{- end }}
{{- end -}}

{{/* What every container has in common. Takes (list ROOT POD-VALUES IMAGE). */}}
{{- define "reeve.container" -}}
{{- $image := last . -}}
image: {{ printf "%s:%s" (list $image.registry $image.repository | compact | join "/") ($image.tag | default (first .).Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
resources:
  {{- toYaml (index . 1).resources | nindent 2 }}
{{- end -}}

{{/*
The installation's names and the given settings as REEVE_ variables, followed by extraEnv, which replaces any of the
same name. Takes (list ROOT POD-VALUES SETTINGS).
*/}}
{{- define "reeve.env" -}}
{{- $root := first . -}}
{{- $extra := (index . 1).extraEnv -}}
{{- $replaced := list -}}
{{- range $extra }}{{ $replaced = append $replaced .name }}{{ end -}}
{{- $settings := merge (dict "installName" $root.Values.installName "namespace" $root.Release.Namespace) (last .) -}}
{{- range $key, $value := $root.Values.names }}{{ if $value }}{{ $_ := set $settings $key $value }}{{ end }}{{ end -}}
{{- $env := list -}}
{{- range $key, $value := $settings -}}
  {{- $entry := dict "name" (printf "REEVE_%s" (regexReplaceAll "[A-Z]" $key "_${0}" | upper)) -}}
  {{- if kindIs "map" $value -}}
    {{- $_ := set $entry "valueFrom" $value -}}
  {{- else -}}
    {{- /* As JSON, a large number keeps its digits. */ -}}
    {{- $_ := set $entry "value" (ternary $value (toJson $value) (kindIs "string" $value)) -}}
  {{- end -}}
  {{- if not (has $entry.name $replaced) }}{{ $env = append $env $entry }}{{ end -}}
{{- end -}}
{{- concat $env $extra | toYaml -}}
{{- end -}}
