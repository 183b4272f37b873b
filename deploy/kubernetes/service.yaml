apiVersion: v1
kind: Service
metadata:
  name: phasetrack
spec:
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 9464, targetPort: https}
