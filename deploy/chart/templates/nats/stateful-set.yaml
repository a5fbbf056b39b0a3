{{- if not .Values.nats.external.url }}
{{- $nats := (include "reeve.install" . | fromYaml).nats }}
{{- $pod := include "reeve.podValues" (list . .Values.nats) | fromYaml }}
{{- $config := include "reeve.natsConfig" . }}
{{- $_ := set $pod "podAnnotations" (merge (dict "reeve.io/config-checksum" (sha256sum $config)) $pod.podAnnotations) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "reeve.metadata" (list . $nats.service "nats") | nindent 2 }}
data:
  nats.conf: |
    {{- $config | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "reeve.metadata" (list . $nats.service "nats") | nindent 2 }}
spec:
  replicas: {{ $pod.replicas }}
  serviceName: {{ $nats.peersService | quote }}
  {{- /* No server is ready until a majority runs. */}}
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Retain, whenScaled: Retain }
  selector:
    matchLabels:
      {{- include "reeve.selector" (list . "nats") | nindent 6 }}
  template:
    metadata:
      {{- include "reeve.podMetadata" (list . $pod "nats") | nindent 6 }}
    spec:
      automountServiceAccountToken: false
      {{- include "reeve.podSpec" (list . $pod "nats") | nindent 6 }}
      containers:
        - name: nats
          {{- include "reeve.container" (list . $pod $pod.image) | nindent 10 }}
          command: [nats-server, --config, /etc/nats-config/nats.conf]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: { apiVersion: v1, fieldPath: metadata.name }
            {{- range $user, $secret := $nats.secrets }}
            - name: PASSWORD_{{ upper $user }}
              valueFrom:
                secretKeyRef: { name: {{ quote $secret }}, key: password }
            {{- end }}
            {{- with $pod.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: client, containerPort: 4222, protocol: TCP }
            - { name: cluster, containerPort: 6222, protocol: TCP }
            - { name: monitor, containerPort: 8222, protocol: TCP }
          {{- /* Only start-up waits for the streams to catch up, so a rolling update does, and an election drops no server. */}}
          startupProbe:
            httpGet: { path: /healthz, port: monitor }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: { path: '/healthz?js-enabled-only=true', port: monitor }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: '/healthz?js-server-only=true', port: monitor }
            timeoutSeconds: 5
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /etc/nats-config, readOnly: true }
            - { name: tls, mountPath: /etc/nats-tls, readOnly: true }
            {{- with $pod.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ quote $nats.service }} } }
        - { name: tls, secret: { secretName: {{ quote $nats.tlsSecret }} } }
        {{- with $pod.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- /* The API server's defaults are written out, since the list is replaced as a whole and would show as drift. */}}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
        annotations:
          # The backlog must outlive the release, under Argo CD too.
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
      spec:
        accessModes: [ReadWriteOnce]
        volumeMode: Filesystem
        {{- with $pod.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ $pod.storage.size | quote }}
      status:
        phase: Pending
{{- end }}
