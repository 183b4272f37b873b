apiVersion: v1
kind: Service
metadata:
  name: phasetrack-gateways
spec:
  selector: {ray.io/cluster: phasetrack, ray.io/group: gateways}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 9464, targetPort: https}
---
# Ray's ports are open only to the cluster's own pods.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: phasetrack-ray
spec:
  podSelector: {matchLabels: {ray.io/cluster: phasetrack}}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {matchLabels: {ray.io/cluster: phasetrack}}}]
    - ports: [{port: 50051}, {port: 9464}]
