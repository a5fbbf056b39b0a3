{{- if not .Values.nats.external.url }}
{{- $nats := (include "reeve.install" . | fromYaml).nats }}
apiVersion: v1
kind: Service
metadata:
  {{- include "reeve.metadata" (list . $nats.service "nats") | nindent 2 }}
spec:
  selector:
    {{- include "reeve.selector" (list . "nats") | nindent 4 }}
  ports:
    - { name: client, port: 4222, targetPort: client, protocol: TCP, appProtocol: tcp }
---
apiVersion: v1
kind: Service
metadata:
  {{- include "reeve.metadata" (list . $nats.peersService "nats") | nindent 2 }}
spec:
  clusterIP: None
  {{- /* Servers must find each other in order to become ready. */}}
  publishNotReadyAddresses: true
  selector:
    {{- include "reeve.selector" (list . "nats") | nindent 4 }}
  ports:
    - { name: cluster, port: 6222, targetPort: cluster, protocol: TCP, appProtocol: tcp }
{{- end }}
