# The cluster-scoped form of Knative's Ingress, for `logbook run --ingress-kind ClusterIngress`.
# Its spec and status are an Ingress's own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusteringresses.networking.internal.knative.dev
  labels:
    app.kubernetes.io/name: logbook
spec:
  group: networking.internal.knative.dev
  scope: Cluster
  names:
    kind: ClusterIngress
    singular: clusteringress
    plural: clusteringresses
    categories: [knative-internal, networking]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: The hosts of one Route, and how their requests are split between Revisions.
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
      additionalPrinterColumns:
        - name: Namespace
          type: string
          jsonPath: .metadata.labels.serving\.knative\.dev/routeNamespace
        - name: Route
          type: string
          jsonPath: .metadata.labels.serving\.knative\.dev/route
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
