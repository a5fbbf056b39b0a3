{{- $install := include "reeve.install" . | fromYaml }}
{{- $external := .Values.nats.external }}
{{- range $name, $workload := include "reeve.workloads" . | fromYaml }}
{{- $pod := include "reeve.podValues" (list $ $workload.values) | fromYaml }}
{{- $admits := has "admission" $workload.services }}
{{- $ports := dict "http" $pod.httpPort }}
{{- if $admits }}{{ $_ := set $ports "webhook" $.Values.admission.webhookPort }}{{ end }}
{{- if has "constraints" $workload.services }}{{ $_ := set $ports "api" $.Values.constraints.apiPort }}{{ end }}
{{- $advises := eq $name "advisory" }}
{{- if $advises }}{{ $_ := set $ports "advisory" $pod.advisoryPort }}{{ end }}
{{- if has "console" $workload.services }}{{ $_ := set $ports "console" $.Values.console.consolePort }}{{ end }}

{{- $settings := $workload.settings }}
{{- range $port, $number := $ports }}{{ $_ := set $settings (printf "%sPort" $port) $number }}{{ end }}
{{- $_ := set $settings "listenHost" "" }}
{{- $volumes := $pod.extraVolumes }}
{{- $mounts := $pod.extraVolumeMounts }}
{{- /* A service that has no NATS user does not use NATS. */}}
{{- if hasKey $install.nats.secrets $name }}
{{- $secret := and $external.url $external.secretName | default (get $install.nats.secrets $name) }}
{{- $_ := set $settings "natsUrl" ($external.url | default (printf "tls://%s:4222" $install.nats.host)) }}
{{- $_ := set $settings "natsReplicas" $.Values.nats.replicas }}
{{- $_ := set $settings "natsUser" (dict "secretKeyRef" (dict "name" $secret "key" "user")) }}
{{- $_ := set $settings "natsPassword" (dict "secretKeyRef" (dict "name" $secret "key" "password")) }}
{{- if or (not $external.url) $external.privateCa }}
  {{- $_ := set $settings "natsCaFile" "/etc/reeve/nats/ca.crt" }}
  {{- $volumes = prepend $volumes (dict "name" "nats-ca" "secret" (dict "secretName" $secret "items" (list (dict "key" "ca.crt" "path" "ca.crt")))) }}
  {{- $mounts = prepend $mounts (dict "name" "nats-ca" "mountPath" "/etc/reeve/nats" "readOnly" true) }}
{{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "reeve.metadata" (list $ (printf "%s-%s" $.Values.installName $name) $name) | nindent 2 }}
spec:
  {{- if not ($pod.autoscaling).enabled }}
  replicas: {{ $pod.replicas }}
  {{- end }}
  strategy:
    type: RollingUpdate
    {{- /* On the host's network, a new Pod may need the ports of the one that it replaces. */}}
    rollingUpdate:
      maxSurge: {{ ternary 0 1 (eq $pod.hostNetwork true) }}
      maxUnavailable: {{ ternary 1 0 (eq $pod.hostNetwork true) }}
  selector:
    matchLabels:
      {{- include "reeve.selector" (list $ $name) | nindent 6 }}
  template:
    metadata:
      {{- include "reeve.podMetadata" (list $ $pod $name) | nindent 6 }}
    spec:
      serviceAccountName: {{ ternary $install.advisory.serviceAccount (get $install.serviceAccounts $workload.controller) $advises | quote }}
      {{- /* A service gives up its clean stop after 25 s. */}}
      terminationGracePeriodSeconds: {{ add 30 (ternary $.Values.admission.preStopSeconds 0 $admits) }}
      {{- if $pod.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- include "reeve.podSpec" (list $ $pod $name) | nindent 6 }}
      containers:
        - name: reeve
          {{- include "reeve.container" (list $ $pod $.Values.image) | nindent 10 }}
          {{- if $advises }}
          command: [node, /app/dist/advisory.js]
          {{- else }}
          args: [run, {{ $name }}]
          {{- end }}
          env:
            {{- include "reeve.env" (list $ $pod $settings) | nindent 12 }}
          ports:
            {{- range $port, $number := $ports }}
            - { name: {{ $port }}, containerPort: {{ $number }}, protocol: TCP }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if $admits }}
          {{- /* On SIGTERM the listener closes at once, before the API server has stopped calling it. */}}
          lifecycle:
            preStop:
              sleep: { seconds: {{ $.Values.admission.preStopSeconds }} }
          {{- end }}
          {{- with $mounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
