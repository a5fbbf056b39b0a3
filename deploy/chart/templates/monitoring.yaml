{{- $monitoring := .Values.monitoring }}
{{- /* The alerts and dashboards are written for the default prefix. */}}
{{- $prefix := printf "%s_" (include "reeve.metricPrefix" .) }}
{{- $metadata := include "reeve.metadata" (list . .Values.installName "monitoring") | fromYaml }}
{{- if $monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (deepCopy $metadata) (pick $monitoring.serviceMonitor "labels") | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Values.installName | quote }}
      reeve.io/metrics: 'true'
  endpoints:
    - port: metrics
      interval: {{ $monitoring.serviceMonitor.interval | quote }}
{{- end }}
{{- if $monitoring.prometheusRule.enabled }}
{{- $groups := list }}
{{- range .Files.Glob "generated/alerts/*" }}
  {{- $groups = concat $groups (toString . | replace "reeve_" $prefix | fromYaml).groups }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (deepCopy $metadata) (pick $monitoring.prometheusRule "labels") | toYaml | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
{{- if $monitoring.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (dict "name" (printf "%s-dashboards" .Values.installName)) (deepCopy $metadata) (pick $monitoring.dashboards "labels") | toYaml | nindent 2 }}
data:
  {{- range $path, $content := .Files.Glob "generated/dashboards/*" }}
  {{ base $path }}: {{ toString $content | replace "reeve_" $prefix | quote }}
  {{- end }}
{{- end }}
