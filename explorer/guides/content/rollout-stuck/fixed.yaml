apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: Three replicas fill a node, and then roll
  kubernetesVersion: "1.37"
  steps:
  - at: 30s
    patch: deployment/web
    with:
      spec:
        template:
          metadata:
            annotations: {release: "2"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 3, memory: 8Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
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
          requests: {cpu: 1, memory: 256Mi}
