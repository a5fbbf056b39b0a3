{{/* nats-server's configuration. It holds no secret: passwords come from variables. */}}
{{- define "reeve.natsConfig" -}}
{{- $nats := (include "reeve.install" . | fromYaml).nats -}}
server_name: $POD_NAME
listen: "0.0.0.0:4222"
http: "0.0.0.0:8222"
# An admission request can hold two objects of 1.5 MB.
max_payload: 8MB
jetstream {
  store_dir: "/data"
}
tls {
  cert_file: "/etc/nats-tls/tls.crt"
  key_file: "/etc/nats-tls/tls.key"
}
{{- if gt (int .Values.nats.replicas) 1 }}
# Servers prove themselves to each other by certificate. The CA signed only this one, and its key was not kept.
cluster {
  name: {{ $nats.service | quote }}
  listen: "0.0.0.0:6222"
  no_advertise: true
  routes: [
    {{- range until (int .Values.nats.replicas) }}
    "tls://{{ $nats.service }}-{{ . }}.{{ $nats.peersHost }}:6222"
    {{- end }}
  ]
  tls {
    cert_file: "/etc/nats-tls/tls.crt"
    key_file: "/etc/nats-tls/tls.key"
    ca_file: "/etc/nats-tls/ca.crt"
  }
}
{{- end }}
authorization {
  users: [
    {{- range $user, $permissions := $nats.permissions }}
    {
      user: {{ quote $user }}
      password: $PASSWORD_{{ upper $user }}
      permissions: {{ toRawJson $permissions }}
    }
    {{- end }}
  ]
}
{{- end -}}
