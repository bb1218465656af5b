apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: Healthy long before it is Ready
  kubernetesVersion: "1.37"
  duration: 20s
  apps:
  - timeline:
    - {after: 0s, healthy: false}
    - {after: 2s, healthy: true}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 4, memory: 8Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests: {cpu: 500m, memory: 256Mi}
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
          periodSeconds: 10
