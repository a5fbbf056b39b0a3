{{- $install := include "reeve.install" . | fromYaml }}
{{- /* Where the CLI finds NATS, the console and the constraints API. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "reeve.metadata" (list . $install.endpoints "endpoints") | nindent 2 }}
data:
  nats: {{ .Values.nats.external.url | default (printf "service/%s:4222" $install.nats.service) | quote }}
  {{- if .Values.constraints.enabled }}
  constraints: {{ printf "service/%s-constraints:8090" .Values.installName | quote }}
  {{- end }}
  {{- if .Values.console.enabled }}
  console: {{ printf "service/%s-console:8000" .Values.installName | quote }}
  {{- end }}
