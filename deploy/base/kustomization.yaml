# Two recorders that can change nothing in the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: logbook
labels:
  - pairs:
      app.kubernetes.io/name: logbook
    includeSelectors: true
resources:
  - namespace.yaml
  - rbac.yaml
  - statefulset.yaml
  - service.yaml
  - disruption-budget.yaml
