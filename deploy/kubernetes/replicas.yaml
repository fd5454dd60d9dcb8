# A pool of replicas. Clients call dns:///tokenfeed:50051, with the round_robin policy.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tokenfeed
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tokenfeed}
  # gRPC clients look a name up at most every 30 seconds. At this pace they always know a live pod.
  minReadySeconds: 30
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tokenfeed}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30 # Longer than the server's --grace-period.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tokenfeed}
      containers:
        - name: tokenfeed
          image: registry.example.com/tokenfeed:0.1.0
          args:
            - serve
            - --tokenizer=openai-community/gpt2 # Add @COMMIT, so that all replicas get the same files.
            - --listen=0.0.0.0:50051
            - --health-listen=0.0.0.0:50052 # Probes cannot use TLS, so they have their own port.
            - --metrics-listen=0.0.0.0:9464
            - --max-connection-age=5m # Clients find new replicas only when they reconnect.
            - --log-format=json
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50052}
            periodSeconds: 1
            failureThreshold: 300 # Time to download the tokenizer.
          readinessProbe:
            grpc: {port: 50052}
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 50052}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            # The CPU limit sets the number of workers, and the memory limit --max-memory and the other budgets.
            requests: {cpu: "2", memory: 1536Mi}
            limits: {cpu: "2", memory: 1536Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
      volumes:
        - {name: cache, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: tokenfeed
spec:
  # Headless: a virtual address would tie all of a client's calls to one replica.
  clusterIP: None
  selector: {app.kubernetes.io/name: tokenfeed}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: tokenfeed
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: tokenfeed}
  minReplicas: 3
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tokenfeed
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tokenfeed}
