# It needs KubeRay 1.4 or later, a database, four secrets and your image. See docs/cluster.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [raycluster.yaml, network.yaml]
images:
  - {name: phasetrack, newName: phasetrack, newTag: 0.1.0-cluster}
