{{- if .Values.advisory.enabled }}
{{- if not .Values.constraints.enabled }}{{ fail "advisory.enabled needs constraints.enabled, since that service words the warnings" }}{{ end }}
{{- $advisory := (include "reeve.install" . | fromYaml).advisory }}
{{- range $advisory.rbac }}
---
{{ toYaml . }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "reeve.metadata" (list . $advisory.service "advisory") | nindent 2 }}
spec:
  selector:
    {{- include "reeve.selector" (list . "advisory") | nindent 4 }}
  ports:
    - { name: https, port: 443, targetPort: advisory, protocol: TCP }
{{- range $advisory.registration.webhooks }}
{{- $exempt := first .namespaceSelector.matchExpressions }}
{{- $_ := set $exempt "values" (concat $exempt.values $.Values.advisory.excludeNamespaces) }}
{{- end }}
---
{{ toYaml $advisory.registration }}
{{- end }}
