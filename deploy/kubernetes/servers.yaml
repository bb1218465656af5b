# PostgreSQL and Redis, for a team that has none to point podfate at.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres, namespace: podfate}
spec:
  replicas: 1
  serviceName: postgres
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: postgres
        image: postgres:17
        env:
        - {name: POSTGRES_USER, value: podfate}
        - {name: PGDATA, value: /var/lib/postgresql/data/podfate}
        - name: POSTGRES_PASSWORD
          valueFrom:
            secretKeyRef: {name: podfate, key: POSTGRES_PASSWORD}
        resources:
          requests: {cpu: 250m, memory: 1Gi}
          limits: {memory: 2Gi}
        readinessProbe:
          exec:
            command: [pg_isready, --host, 127.0.0.1, --username, podfate]
          timeoutSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: data, mountPath: /var/lib/postgresql/data}
        - {name: run, mountPath: /var/run/postgresql}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: run, emptyDir: {}}
      - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata: {name: postgres, namespace: podfate}
spec:
  selector: {app: postgres}
  ports:
  - {name: postgres, port: 5432}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: redis, namespace: podfate}
spec:
  replicas: 1
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: redis
        image: redis:7
        args: [--save, ""]  # lost messages are sent again from the database
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 256Mi}
        readinessProbe:
          tcpSocket: {port: 6379}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata: {name: redis, namespace: podfate}
spec:
  selector: {app: redis}
  ports:
  - {name: redis, port: 6379}
---
# Redis has no password, so only podfate's own pods may reach these two.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: servers, namespace: podfate}
spec:
  podSelector:
    matchExpressions:
    - {key: app, operator: In, values: [postgres, redis]}
  ingress:
  - from:
    - podSelector: {}
