apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "drover.name" . }}-settings
  namespace: {{ .Release.Namespace }}
  labels: {{- include "drover.labels" . | nindent 4 }}
data:
  settings.json: |
    {{- include "drover.settings" . | nindent 4 }}
