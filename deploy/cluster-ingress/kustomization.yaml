# The serving overlay, for an ingress that takes the cluster-scoped ClusterIngress.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../serving
  - crd.yaml
patches:
  - target:
      kind: StatefulSet
      name: logbook
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --ingress-kind=ClusterIngress
  - target:
      kind: ClusterRole
      name: logbook-serving
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups: [networking.internal.knative.dev]
          resources: [clusteringresses]
          verbs: [get, create, patch, delete]
