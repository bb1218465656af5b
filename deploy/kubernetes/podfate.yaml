# The site and its workers. docs/running.md says how to make the image and the Secret `podfate`.
apiVersion: v1
kind: Namespace
metadata:
  name: podfate
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: podfate, namespace: podfate}
data:
  PUBLIC_URL: https://podfate.example.com
  REDIS_URL: redis://redis/0
  PODFATE_RUN_MEMORY_MB: "3584"  # two runs at once stay within the large worker's limit
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: podfate}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app: web}
      containers:
      - name: web
        image: podfate:0.1.0
        ports:
        - {name: http, containerPort: 8000}
        envFrom:
        - configMapRef: {name: podfate}
        - secretRef: {name: podfate}
        resources:
          requests: {cpu: 500m, memory: 1Gi}
          limits: {memory: 4Gi}
        startupProbe:
          httpGet: {path: /livez, port: http}
          periodSeconds: 2
          failureThreshold: 150
        readinessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 6
        livenessProbe:
          httpGet: {path: /livez, port: http}
          timeoutSeconds: 10
          failureThreshold: 6
        lifecycle:
          preStop:
            sleep: {seconds: 5}  # until the Service has stopped sending requests
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: podfate}
spec:
  selector: {app: web}
  ports:
  - {name: http, port: 8000}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: podfate}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker-small, namespace: podfate}
spec:
  replicas: 2
  selector:
    matchLabels: {app: worker-small}
  template:
    metadata:
      labels: {app: worker-small}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: worker
        image: podfate:0.1.0
        args: [worker, --queue=small, --heartbeat-file=/tmp/alive]
        envFrom:
        - configMapRef: {name: podfate}
        - secretRef: {name: podfate}
        resources:
          requests: {cpu: 500m, memory: 512Mi}
          limits: {memory: 2Gi}
        livenessProbe:
          exec:
            command: [sh, -c, 'test -n "$(find /tmp/alive -mmin -2)"']
          initialDelaySeconds: 60
          periodSeconds: 30
          timeoutSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: tmp, emptyDir: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker-large, namespace: podfate}
spec:
  replicas: 1
  selector:
    matchLabels: {app: worker-large}
  template:
    metadata:
      labels: {app: worker-large}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: worker
        image: podfate:0.1.0
        args: [worker, --queue=large, --queue=questions, --processes=1, --heartbeat-file=/tmp/alive]
        envFrom:
        - configMapRef: {name: podfate}
        - secretRef: {name: podfate}
        resources:
          requests: {cpu: 500m, memory: 2Gi}
          limits: {memory: 8Gi}
        livenessProbe:
          exec:
            command: [sh, -c, 'test -n "$(find /tmp/alive -mmin -2)"']
          initialDelaySeconds: 60
          periodSeconds: 30
          timeoutSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: tmp, emptyDir: {}}
