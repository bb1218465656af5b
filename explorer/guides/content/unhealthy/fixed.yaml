apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: The app needs 45 s to start, and its liveness probe allows about 30 s
  kubernetesVersion: "1.37"
  duration: 3m
  apps:
  - timeline:
    - {after: 0s, healthy: false}
    - {after: 45s, healthy: true}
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
        startupProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
          failureThreshold: 15
        livenessProbe:
          httpGet: {path: /healthz, port: 8080}
