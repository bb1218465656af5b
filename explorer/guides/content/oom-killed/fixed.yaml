apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: An app grows to 600Mi under a limit of 512Mi
  kubernetesVersion: "1.37"
  duration: 3m
  apps:
  - timeline:
    - {after: 0s, memory: 200Mi}
    - {after: 30s, memory: 600Mi}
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
          requests: {memory: 256Mi}
          limits: {memory: 768Mi}
