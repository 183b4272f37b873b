# It needs the secrets phasetrack-tls and phasetrack-tokens, and your image. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [statefulset.yaml, service.yaml]
labels:
  - pairs: {app.kubernetes.io/name: phasetrack}
    includeSelectors: true
images:
  - {name: phasetrack, newName: phasetrack, newTag: 0.1.0}
