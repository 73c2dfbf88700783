# kubectl apply -k docker/kubernetes; see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - role.yaml
  - network-policies.yaml
