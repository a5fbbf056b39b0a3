{{- $install := include "reeve.install" . | fromYaml }}
{{- if .Values.admission.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "reeve.metadata" (list . $install.webhookService "admission") | nindent 2 }}
spec:
  selector:
    {{- include "reeve.selector" (list . (include "reeve.workloadOf" (list . "admission"))) | nindent 4 }}
  ports:
    - { name: https, port: 443, targetPort: webhook, protocol: TCP }
{{- end }}
{{- if .Values.constraints.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "reeve.metadata" (list . (printf "%s-constraints" .Values.installName) "constraints") | nindent 2 }}
spec:
  selector:
    {{- include "reeve.selector" (list . (include "reeve.workloadOf" (list . "constraints"))) | nindent 4 }}
  {{- /* An MCP client's subscriptions are kept by the replica that was sent them. */}}
  sessionAffinity: ClientIP
  ports:
    - { name: api, port: 8090, targetPort: api, protocol: TCP }
{{- end }}
{{- if .Values.console.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "reeve.metadata" (list . (printf "%s-console" .Values.installName) "console") | nindent 2 }}
spec:
  selector:
    {{- include "reeve.selector" (list . (include "reeve.workloadOf" (list . "console"))) | nindent 4 }}
  ports:
    - { name: console, port: 8000, targetPort: console, protocol: TCP }
{{- end }}
{{- range $name, $_ := include "reeve.workloads" . | fromYaml }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "reeve.metadata" (list $ (printf "%s-%s-metrics" $.Values.installName $name) $name) | nindent 2 }}
    reeve.io/metrics: 'true'
spec:
  clusterIP: None
  {{- /* A service that is not ready is the one whose metrics are wanted. */}}
  publishNotReadyAddresses: true
  selector:
    {{- include "reeve.selector" (list $ $name) | nindent 4 }}
  ports:
    - { name: metrics, port: 8080, targetPort: http, protocol: TCP }
{{- end }}
