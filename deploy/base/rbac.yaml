apiVersion: v1
kind: ServiceAccount
metadata:
  name: logbook
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: logbook-recorder
rules:
  # No `get`: on "*" it would also open nodes/proxy and pods/exec, which are not read-only.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: logbook-recorder
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: logbook-recorder
subjects:
  - kind: ServiceAccount
    name: logbook
    namespace: logbook
