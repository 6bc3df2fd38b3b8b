# The recorders of the base, one of which also acts as Knative Serving's controller.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: logbook
resources:
  - ../base
  - rbac.yaml
patches:
  - target:
      kind: StatefulSet
      name: logbook
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --control=serving
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - name: SYSTEM_NAMESPACE
            value: knative-serving
          - name: POD_NAME
            valueFrom:
              fieldRef:
                fieldPath: metadata.name
