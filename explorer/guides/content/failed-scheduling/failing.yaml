apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: Three replicas of 1200m on two nodes of 2 CPUs, 1600m is free, and no node has 1200m
  kubernetesVersion: "1.37"
  expect:
  - {code: FailedScheduling}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 2, memory: 8Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 2, memory: 8Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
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
          requests: {cpu: 1200m, memory: 256Mi}
