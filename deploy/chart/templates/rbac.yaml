{{- $install := include "reeve.install" . | fromYaml }}
{{- $objects := $install.rbac }}
{{- $annotations := dict }}
{{- range $controller, $account := $install.serviceAccounts }}
  {{- $values := get $.Values (printf "%sController" $controller) }}
  {{- $_ := set $annotations $account $values.serviceAccount.annotations }}
  {{- /* Bound by name: a label would also widen Kyverno, or another installation, in the same cluster. */}}
  {{- with $values.rbac.extraResources }}
    {{- $name := printf "%s:%s-controller:extra" $.Values.installName $controller }}
    {{- $common := dict "apiVersion" "rbac.authorization.k8s.io/v1" "metadata" (dict "name" $name) }}
    {{- $roleRef := dict "apiGroup" "rbac.authorization.k8s.io" "kind" "ClusterRole" "name" $name }}
    {{- $subject := dict "kind" "ServiceAccount" "name" $account "namespace" $.Release.Namespace }}
    {{- $objects = append $objects (merge (dict "kind" "ClusterRole" "rules" .) $common) }}
    {{- $objects = append $objects (merge (dict "kind" "ClusterRoleBinding" "roleRef" $roleRef "subjects" (list $subject)) $common) }}
  {{- end }}
{{- end }}
{{- /* With admission switched off, its webhooks go with their owner. */}}
{{- if .Values.admission.enabled }}{{ $objects = append $objects $install.webhookOwner }}{{ end }}

{{- range $object := $objects }}
  {{- with and (eq $object.kind "ServiceAccount") (get $annotations $object.metadata.name) }}
    {{- $_ := set $object.metadata "annotations" . }}
  {{- end }}
  {{- /* One process runs every service, under one ServiceAccount. */}}
  {{- if $.Values.all.enabled }}
    {{- /* A policy's status tells what the reports controller may read, so that one keeps its roles. */}}
    {{- $kept := list }}
    {{- range $object.subjects }}
      {{- if eq .name $install.serviceAccounts.reports }}{{ $kept = append $kept (deepCopy .) }}{{ end }}
      {{- if eq .kind "ServiceAccount" }}{{ $_ := set . "name" $install.serviceAccounts.background }}{{ end }}
    {{- end }}
    {{- if $kept }}{{ $_ := set $object "subjects" (concat $object.subjects $kept) }}{{ end }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}
