{{- if .Values.podDisruptionBudgets.enabled }}
{{- $components := include "reeve.workloads" . | fromYaml | keys | sortAlpha }}
{{- if not .Values.nats.external.url }}{{ $components = append $components "nats" }}{{ end }}
{{- range $components }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "reeve.metadata" (list $ (printf "%s-%s" $.Values.installName .) .) | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- /* Workers are not ready while NATS is away, which must not hold up the draining of a node. */}}
  unhealthyPodEvictionPolicy: {{ ternary "IfHealthyBudget" "AlwaysAllow" (eq . "nats") }}
  selector:
    matchLabels:
      {{- include "reeve.selector" (list $ .) | nindent 6 }}
{{- end }}
{{- end }}
