# kubectl apply -k deploy/            record the cluster
# kubectl apply -k deploy/serving/    record it, and be Knative Serving's controller
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
