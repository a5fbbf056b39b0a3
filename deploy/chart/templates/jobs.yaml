{{- $install := include "reeve.install" . | fromYaml }}
{{- $pod := include "reeve.podValues" (list . .Values.jobs) | fromYaml }}
{{- $setup := dict "crds" (ternary "install" "skip" .Values.crds.install) "nats" (ternary "bundled" "external" (empty .Values.nats.external.url)) }}
{{- $hooks := dict "setup" "pre-install,pre-upgrade" "unregister" "pre-delete" }}
{{- range $command, $hook := $hooks }}
{{- $job := get $install.jobs $command }}
{{- /* A Job's permissions exist only while it runs, or until the next try if it fails. */}}
{{- $annotations := dict "helm.sh/hook" $hook "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- range $job.rbac }}
{{- $_ := set .metadata "annotations" (merge (dict "helm.sh/hook-weight" "-1") $annotations) }}
---
{{ toYaml . }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "reeve.metadata" (list $ $job.name $command) | nindent 2 }}
  annotations:
    {{- toYaml $annotations | nindent 4 }}
spec:
  template:
    metadata:
      {{- include "reeve.podMetadata" (list $ $pod $command) | nindent 6 }}
    spec:
      serviceAccountName: {{ $job.name | quote }}
      restartPolicy: Never
      {{- include "reeve.podSpec" (list $ $pod $command) | nindent 6 }}
      containers:
        - name: reeve
          {{- include "reeve.container" (list $ $pod $.Values.image) | nindent 10 }}
          args: [{{ $command }}]
          env:
            {{- include "reeve.env" (list $ $pod (ternary $setup dict (eq $command "setup"))) | nindent 12 }}
          {{- with $pod.extraVolumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $pod.extraVolumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
