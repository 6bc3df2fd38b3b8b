# Opens the API and the web page to the cluster's network, behind TLS and Kubernetes' own tokens.
# Needs the Secret logbook-tls, of type kubernetes.io/tls, in the namespace logbook.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
labels:
  - pairs:
      app.kubernetes.io/name: logbook
resources:
  - rbac.yaml
  - service.yaml
patches:
  - target:
      kind: StatefulSet
      name: logbook
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --listen=0.0.0.0:7447
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --web-listen=0.0.0.0:7448
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --tls-cert-file=/etc/logbook/tls/tls.crt
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --tls-private-key-file=/etc/logbook/tls/tls.key
  - patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: logbook
        namespace: logbook
      spec:
        template:
          spec:
            containers:
              - name: logbook
                ports:
                  - name: grpc
                    containerPort: 7447
                  - name: https
                    containerPort: 7448
                volumeMounts:
                  - name: tls
                    mountPath: /etc/logbook/tls
                    readOnly: true
            volumes:
              - name: tls
                secret:
                  secretName: logbook-tls
