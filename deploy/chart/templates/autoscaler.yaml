{{- if and .Values.worker.enabled .Values.worker.autoscaling.enabled }}
{{- if .Values.all.enabled }}{{ fail "worker.autoscaling needs the workers' own Deployment, which all.enabled replaces" }}{{ end }}
{{- $name := printf "%s-worker" .Values.installName }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "reeve.metadata" (list . $name "worker") | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ quote $name }} }
  minReplicas: {{ .Values.worker.autoscaling.minReplicas }}
  maxReplicas: {{ .Values.worker.autoscaling.maxReplicas }}
  metrics:
    - type: External
      external:
        metric:
          name: {{ include "reeve.metricPrefix" . }}_backlog_runnable
        target:
          type: AverageValue
          averageValue: {{ int64 .Values.worker.autoscaling.backlogPerWorker | quote }}
{{- end }}
