{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "pagefarm.name" . }}
  labels: {{ toJson .Values.monitoring.labels }}
spec:
  selector:
    matchLabels: {{- include "pagefarm.labels" (list . "api") | nindent 6 }}
  endpoints:
    - port: http
      authorization:
        credentials: {name: {{ .Values.existingSecret | quote }}, key: PAGEFARM_API_KEY}
{{- end }}
{{- with .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "pagefarm.name" $ }}
  labels: {{ toJson $.Values.monitoring.labels }}
spec: {{- fromYaml . | toYaml | nindent 2 }}
{{- end }}
