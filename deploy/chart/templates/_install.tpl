{{/*
Names, RBAC and NATS users, as YAML. They are generated from the program's own, with placeholders for what can be set.
*/}}
{{- define "reeve.install" -}}
{{- $text := .Files.Get "generated/install.yaml" -}}
{{- range $setting, $name := ($text | fromYaml).settable -}}
{{- $text = replace $name.placeholder (get $.Values.names $setting | default $name.default) $text -}}
{{- end -}}
{{- $text | replace "__INSTALL__" .Values.installName | replace "__NAMESPACE__" .Release.Namespace -}}
{{- end -}}

{{- define "reeve.metricPrefix" -}}
{{- .Values.names.metricPrefix | default (replace "-" "_" .Values.installName) -}}
{{- end -}}

{{/*
The Deployments to run, as YAML: for each, its values, the services in it, its controller and its settings.
*/}}
{{- define "reeve.workloads" -}}
{{- $workloads := dict -}}
{{- $services := (include "reeve.install" . | fromYaml).services -}}
{{- $merged := deepCopy .Values.settings -}}
{{- range $name, $service := $services -}}
  {{- $values := get $.Values $name -}}
  {{- if and $.Values.all.enabled (ne $name "advisory") -}}
    {{- if not $values.enabled -}}{{- fail (printf "all.enabled runs every service, so %s.enabled cannot be false" $name) -}}{{- end -}}
    {{- range concat (keys $.Values.pods) (list "hostNetwork") -}}
      {{- if get $values . -}}{{- fail (printf "all.enabled runs one Pod, so set all.%s instead of %s.%s" . $name .) -}}{{- end -}}
    {{- end -}}
    {{- $merged = mergeOverwrite $merged ($values.settings | default dict) -}}
  {{- else if $values.enabled -}}
    {{- $settings := mergeOverwrite (deepCopy $.Values.settings) ($values.settings | default dict) -}}
    {{- if not $.Values.reports.enabled }}{{ $_ := set $settings "enableReporting" "" }}{{ end -}}
    {{- range keys $settings }}{{ if not (has . $service.settings) }}{{ $_ := unset $settings . }}{{ end }}{{ end -}}
    {{- $_ := set $workloads $name (dict "values" $values "services" (list $name) "controller" $service.controller "settings" $settings) -}}
  {{- end -}}
{{- end -}}
{{- if .Values.all.enabled -}}
  {{- /* Admission knows the workers' writes by this ServiceAccount, so the shared process must run as it. */ -}}
  {{- $_ := set $merged "cleanupServiceAccount" (include "reeve.install" . | fromYaml).serviceAccounts.background -}}
  {{- $_ := set $merged "consoleServiceAccount" (include "reeve.install" . | fromYaml).serviceAccounts.background -}}
  {{- $_ := set $workloads "all" (dict "values" .Values.all "services" (without (keys $services) "advisory" | sortAlpha) "controller" "background" "settings" $merged) -}}
{{- end -}}
{{- toYaml $workloads -}}
{{- end -}}

{{/* The Deployment that runs a service. Takes (list ROOT SERVICE). */}}
{{- define "reeve.workloadOf" -}}
{{- ternary "all" (last .) (first .).Values.all.enabled -}}
{{- end -}}

{{/* Takes (list ROOT COMPONENT). */}}
{{- define "reeve.selector" -}}
app.kubernetes.io/name: reeve
app.kubernetes.io/instance: {{ (first .).Values.installName | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* Takes (list ROOT NAME COMPONENT). Labels come last, so that more can follow. */}}
{{- define "reeve.metadata" -}}
name: {{ index . 1 | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "reeve.selector" (list (first .) (last .)) | nindent 2 }}
{{- end -}}
