apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: phasetrack
spec:
  serviceName: phasetrack
  replicas: 1  # a second would have a store of its own, and take a random half of each stream
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would add PHASETRACK_* variables
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: phasetrack
          image: phasetrack
          env:
            - {name: PHASETRACK_MEMORY, value: 1GB}
            - {name: PHASETRACK_PROBE, value: "0.0.0.0:50052"}
            - {name: PHASETRACK_TLS_CERT, value: /etc/phasetrack/tls/tls.crt}
            - {name: PHASETRACK_TLS_KEY, value: /etc/phasetrack/tls/tls.key}
            - {name: PHASETRACK_TOKEN_FILE, value: /etc/phasetrack/tokens/write}
            - {name: PHASETRACK_READ_TOKEN_FILE, value: /etc/phasetrack/tokens/read}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 9464}
            - {name: probe, containerPort: 50052}
          startupProbe:
            grpc: {port: 50052}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 50052}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 1536Mi}
            limits: {cpu: "2", memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: maps, mountPath: /var/lib/phasetrack}
            - {name: tls, mountPath: /etc/phasetrack/tls, readOnly: true}
            - {name: tokens, mountPath: /etc/phasetrack/tokens, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: phasetrack-tls, defaultMode: 0440}
        - name: tokens
          secret: {secretName: phasetrack-tokens, defaultMode: 0440}
        - name: scratch
          emptyDir: {sizeLimit: 1Gi}
  volumeClaimTemplates:
    - metadata:
        name: maps
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
