{{- with .Values.flowSchema }}
{{- if .enabled }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ $.Values.installName | quote }}
spec:
  priorityLevelConfiguration:
    name: {{ .priorityLevel | quote }}
  matchingPrecedence: {{ .matchingPrecedence }}
  {{- /* Each controller gets queues of its own, so a fan-out cannot starve admission. */}}
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        {{- range (include "reeve.install" $ | fromYaml).serviceAccounts }}
        - kind: ServiceAccount
          serviceAccount: { namespace: {{ $.Release.Namespace | quote }}, name: {{ quote . }} }
        {{- end }}
      resourceRules:
        - { apiGroups: ['*'], resources: ['*'], verbs: ['*'], namespaces: ['*'], clusterScope: true }
      nonResourceRules:
        - { nonResourceURLs: ['*'], verbs: ['*'] }
{{- end }}
{{- end }}
