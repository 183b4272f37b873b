apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: phasetrack
spec:
  headGroupSpec:
    rayStartParams: {}
    template:
      metadata:
        annotations: &own-command {ray.io/overwrite-container-cmd: "true"}
      spec:
        automountServiceAccountToken: false
        enableServiceLinks: false  # they would add PHASETRACK_* variables
        securityContext: &user
          runAsNonRoot: true
          runAsUser: 10001
          fsGroup: 10001
          seccompProfile: {type: RuntimeDefault}
        containers:
          - name: head
            image: phasetrack
            args: [node]
            env:
              - &host {name: PHASETRACK_HOST, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
              - &token {name: RAY_AUTH_TOKEN, valueFrom: {secretKeyRef: {name: phasetrack-ray, key: token}}}
            ports: [{name: gcs-server, containerPort: 6379}]
            # KubeRay's own probes ask the dashboard, which is off.
            readinessProbe: {tcpSocket: {port: 6379}, periodSeconds: 2}
            livenessProbe: {tcpSocket: {port: 6379}, initialDelaySeconds: 60}
            resources:
              requests: {cpu: "1", memory: 2Gi}
              limits: {memory: 2Gi}
            securityContext: &confined {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

  workerGroupSpecs:
    # 3 pods of 4 slots hold 8 shards, with one pod to lose.
    - groupName: shards
      replicas: 3
      minReplicas: 3
      maxReplicas: 8
      rayStartParams: {}
      template:
        metadata:
          annotations: *own-command
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: *user
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: {matchLabels: {ray.io/cluster: phasetrack, ray.io/group: shards}}
          containers:
            - name: node
              image: phasetrack
              args: [node, --slots, "4", --, --node-manager-port, "6380"]
              env:
                - *host
                - *token
                - &join {name: PHASETRACK_JOIN, value: "phasetrack-head-svc:6379"}
                - &password
                  name: PGPASSWORD
                  valueFrom: {secretKeyRef: {name: phasetrack-postgres, key: password}}
              readinessProbe: {tcpSocket: {port: 6380}, periodSeconds: 2}
              livenessProbe: {tcpSocket: {port: 6380}, initialDelaySeconds: 60}
              resources:
                requests: {cpu: "4", memory: 6Gi}
                limits: {memory: 6Gi}
              securityContext: *confined

    - groupName: gateways
      replicas: 2
      minReplicas: 2
      maxReplicas: 8
      rayStartParams: {}
      template:
        metadata:
          annotations: *own-command
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: *user
          containers:
            - name: gateway
              image: phasetrack
              # A gateway reaches Ray through a node beside it, which has no slots.
              command: [bash, -c]
              args:
                - |
                  /opt/phasetrack/entrypoint node &
                  exec phasetrack serve --cluster "$PHASETRACK_JOIN" --shards 8 --memory 1GB
              env:
                - *host
                - *token
                - *join
                - *password
                - {name: PHASETRACK_STORE, valueFrom: {secretKeyRef: {name: phasetrack-postgres, key: url}}}
                - {name: PHASETRACK_PROBE, value: "0.0.0.0:50052"}
                - {name: PHASETRACK_TLS_CERT, value: /etc/phasetrack/tls/tls.crt}
                - {name: PHASETRACK_TLS_KEY, value: /etc/phasetrack/tls/tls.key}
                - {name: PHASETRACK_TOKEN_FILE, value: /etc/phasetrack/tokens/write}
                - {name: PHASETRACK_READ_TOKEN_FILE, value: /etc/phasetrack/tokens/read}
              ports:
                - {name: grpc, containerPort: 50051}
                - {name: https, containerPort: 9464}
              startupProbe: {grpc: {port: 50052}, periodSeconds: 2, failureThreshold: 300}
              readinessProbe: {grpc: {port: 50052}, periodSeconds: 5, timeoutSeconds: 5}
              livenessProbe: {grpc: {port: 50052}, timeoutSeconds: 10, failureThreshold: 6}
              resources:
                requests: {cpu: "1", memory: 2Gi}
                limits: {memory: 2Gi}
              securityContext: *confined
              volumeMounts:
                - {name: tls, mountPath: /etc/phasetrack/tls, readOnly: true}
                - {name: tokens, mountPath: /etc/phasetrack/tokens, readOnly: true}
          volumes:
            - {name: tls, secret: {secretName: phasetrack-tls, defaultMode: 0440}}
            - {name: tokens, secret: {secretName: phasetrack-tokens, defaultMode: 0440}}
