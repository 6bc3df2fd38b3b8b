# Gives each replica a DNS name, and lets Prometheus find both, also while they catch up.
apiVersion: v1
kind: Service
metadata:
  name: logbook
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  ports:
    - name: metrics
      port: 7449
      targetPort: metrics
