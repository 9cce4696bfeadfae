{{- $ingest := .Values.ingest }}
{{- if or $ingest.source $ingest.output $ingest.sqsUrl }}
{{- if not (and $ingest.source $ingest.output) }}
{{- fail "Ingestion needs both ingest.source and ingest.output." }}
{{- end }}
{{- $labels := include "pagefarm.labels" (list . "ingest") -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "pagefarm.name" . }}-ingest
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "pagefarm.pod" . | nindent 6 }}
      containers:
        - name: ingest
          {{- $way := empty $ingest.sqsUrl | ternary (list "--watch") (list "--sqs" $ingest.sqsUrl) }}
          args: {{ concat (list "ingest") $way (toStrings $ingest.args) | toJson }}
          {{- $variables := dict "PAGEFARM_URL" (include "pagefarm.url" .) }}
          {{- include "pagefarm.container" (list . "api" $variables) | nindent 10 }}
          resources: {{ toJson $ingest.resources }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
{{- end }}
