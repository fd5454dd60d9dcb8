# A training job that calls tokenfeed over a Unix socket. Needs Kubernetes 1.29.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 60 # For the trainer, and then the server's --grace-period.
      securityContext:
        # Only the socket's owner may connect, so both containers run as one user. Any will do.
        runAsUser: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: tokenfeed
          # A sidecar: it is serving before the trainer starts, and is stopped after it ends.
          restartPolicy: Always
          image: registry.example.com/tokenfeed:0.1.0
          args:
            - serve
            - --tokenizer=openai-community/gpt2
            - --listen=unix:/run/tokenfeed/socket
            - --health-listen=0.0.0.0:50052 # Probes come to the pod's address.
            - --metrics-listen=0.0.0.0:9464
            - --log-format=json
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50052}
            periodSeconds: 1
            failureThreshold: 300 # Time to download the tokenizer.
          livenessProbe:
            grpc: {port: 50052}
            timeoutSeconds: 5
          resources:
            # The CPU limit sets the number of workers, and the memory limit --max-memory and the other budgets.
            requests: {cpu: "2", memory: 1536Mi}
            limits: {cpu: "2", memory: 1536Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: socket, mountPath: /run/tokenfeed}
            - {name: cache, mountPath: /cache}
      containers:
        - name: trainer
          image: registry.example.com/your-trainer:1.0
          env:
            - {name: TOKENIZER_ADDRESS, value: "unix:/run/tokenfeed/socket"}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: socket, mountPath: /run/tokenfeed}
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: cache, emptyDir: {}}
