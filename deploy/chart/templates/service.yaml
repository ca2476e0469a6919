apiVersion: v1
kind: Service
metadata:
  name: {{ include "drover.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "drover.labels" . | nindent 4 }}
spec:
  selector: {{- include "drover.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8080, targetPort: http }
