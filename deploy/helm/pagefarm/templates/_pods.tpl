{{/* What every Pagefarm pod shares. */}}

{{- define "pagefarm.name" -}}
{{ contains "pagefarm" .Release.Name | ternary .Release.Name (printf "%s-pagefarm" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "pagefarm.url" -}}
http://{{ include "pagefarm.name" . }}.{{ .Release.Namespace }}.svc:8000
{{- end }}

{{/* Takes (list $ component). */}}
{{- define "pagefarm.labels" -}}
app.kubernetes.io/name: pagefarm
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "pagefarm.pod" -}}
serviceAccountName: {{ include "pagefarm.name" . }}
automountServiceAccountToken: false
{{- /* Service links would set variables such as PAGEFARM_PORT, which read as settings. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "pagefarm.confinement" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes (list $ image variables). */}}
{{- define "pagefarm.container" -}}
{{- $root := first . }}
{{- $values := $root.Values -}}
image: {{ required "Set image.repository to where you pushed the images." $values.image.repository }}/pagefarm-{{ index . 1 }}:{{ $values.image.tag | default $root.Chart.AppVersion }}
imagePullPolicy: {{ $values.image.pullPolicy }}
{{ include "pagefarm.confinement" $root }}
envFrom:
  - secretRef: {name: {{ $values.existingSecret | quote }}}
env:
  {{- if $values.redis.enabled }}
  - name: REDIS_PASSWORD
    valueFrom:
      secretKeyRef: {name: {{ $values.existingSecret | quote }}, key: REDIS_PASSWORD}
  - name: PAGEFARM_REDIS_URL
    value: redis://:$(REDIS_PASSWORD)@{{ include "pagefarm.name" $root }}-redis:6379/0
  {{- end }}
  {{- $shared := dict
    "HOME" "/tmp"
    "PAGEFARM_STORE" (required "Set store to s3://bucket/prefix." $values.store)
    "PAGEFARM_ENGINE" $values.engine
    "PAGEFARM_TIER" $values.tier
    "PAGEFARM_INGEST_SOURCE" $values.ingest.source
    "PAGEFARM_INGEST_OUTPUT" $values.ingest.output }}
  {{- range $name, $value := mergeOverwrite $shared $values.env (last .) }}
  {{- if toString $value }}
  - name: {{ $name }}
    {{- /* toJson, because a large number would otherwise print as 1e+06. */}}
    value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
  {{- end }}
{{- end }}
