apiVersion: v1
kind: Service
metadata:
  name: logbook-api
  namespace: logbook
spec:
  selector:
    app.kubernetes.io/name: logbook
  # Each replica numbers its own log, and keeps its own sessions.
  sessionAffinity: ClientIP
  ports:
    - name: grpc
      port: 7447
      targetPort: grpc
    - name: https
      port: 7448
      targetPort: https
