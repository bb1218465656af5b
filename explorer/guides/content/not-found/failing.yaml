apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A step scales a Deployment by the wrong name
  kubernetesVersion: "1.37"
  steps:
  - {at: 10s, scale: deployment/website, replicas: 2}
  expect:
  - {code: NotFound}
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
