apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: An app wants 800m under a limit of 200m
  kubernetesVersion: "1.37"
  duration: 30m
  apps:
  - timeline:
    - {after: 0s, cpu: 800m}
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
          requests: {cpu: 100m}
          limits: {cpu: 1}
