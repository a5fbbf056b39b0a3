{{- if .Values.config.create }}
{{- $configMap := (include "reeve.install" . | fromYaml).configMap }}
{{- $config := .Values.config }}
{{- $filters := concat (hasKey $config "resourceFilters" | ternary $config.resourceFilters $configMap.resourceFilters) $config.resourceFiltersInclude }}
{{- range $config.resourceFiltersExclude }}{{ $filters = without $filters . }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "reeve.metadata" (list . $configMap.name "config") | nindent 2 }}
data:
  resourceFilters: {{ join " " $filters | quote }}
  {{- range $key, $value := omit $config "create" "resourceFilters" "resourceFiltersInclude" "resourceFiltersExclude" }}
  {{- if hasPrefix "exclude" $key }}
  {{ $key }}: {{ join "," $value | quote }}
  {{- else }}
  {{ $key }}: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
  {{- end }}
{{- end }}
