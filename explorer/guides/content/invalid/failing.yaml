apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A pod requests 1 CPU and sets no limit, and the namespace's default limit is 500m
  kubernetesVersion: "1.37"
  expect:
  - {code: Invalid}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 4, memory: 8Gi}
---
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
spec:
  limits:
  - type: Container
    default: {cpu: 500m}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 1}
