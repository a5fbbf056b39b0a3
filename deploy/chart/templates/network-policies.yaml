{{- $peers := .Values.networkPolicies }}
{{- if $peers.enabled }}
{{- $workloads := include "reeve.workloads" . | fromYaml }}
{{- $onHostNetwork := false }}
{{- range $name, $workload := $workloads }}
{{- $onHostNetwork = or $onHostNetwork $workload.values.hostNetwork }}
{{- $open := dict "http" $peers.metricsFrom }}
{{- if has "admission" $workload.services }}{{ $_ := set $open "webhook" $peers.webhookFrom }}{{ end }}
{{- if has "advisory" $workload.services }}{{ $_ := set $open "advisory" $peers.webhookFrom }}{{ end }}
{{- if has "constraints" $workload.services }}
{{- $own := dict "podSelector" (dict "matchLabels" (omit (include "reeve.selector" (list $ $name) | fromYaml) "app.kubernetes.io/component")) }}
{{- $_ := set $open "api" (and $peers.constraintsFrom (append $peers.constraintsFrom $own)) }}
{{- end }}
{{- if and (has "console" $workload.services) $peers.consoleFrom }}{{ $_ := set $open "console" $peers.consoleFrom }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "reeve.metadata" (list $ (printf "%s-%s" $.Values.installName $name) $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "reeve.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- /* By number, since some network plugins do not resolve a port's name. */}}
    {{- $numbers := dict "http" $workload.values.httpPort "webhook" $.Values.admission.webhookPort "console" $.Values.console.consolePort "api" $.Values.constraints.apiPort "advisory" $.Values.advisory.advisoryPort }}
    {{- range $port, $from := $open }}
    - ports: [{ port: {{ get $numbers $port }}, protocol: TCP }]
      {{- with $from }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
{{- if not .Values.nats.external.url }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "reeve.metadata" (list . (printf "%s-nats" .Values.installName) "nats") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "reeve.selector" (list . "nats") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 4222, protocol: TCP }]
      {{- /* A Pod on the host's network calls from its node's address, which no selector matches. */}}
      {{- if not $onHostNetwork }}
      from:
        - podSelector:
            matchLabels:
              {{- omit (include "reeve.selector" (list . "nats") | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 14 }}
      {{- end }}
    - ports: [{ port: 6222, protocol: TCP }]
      from:
        - podSelector:
            matchLabels:
              {{- include "reeve.selector" (list . "nats") | nindent 14 }}
{{- end }}
{{- end }}
