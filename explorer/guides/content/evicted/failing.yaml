apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: Two pods that request 256Mi each grow to 3Gi on a node of 4Gi
  kubernetesVersion: "1.37"
  duration: 2m
  apps:
  - timeline:
    - {after: 0s, memory: 200Mi}
    - {after: 30s, memory: 3Gi}
    shutdown: 10s
  expect:
  - {code: Evicted}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 4, memory: 4Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 600m, memory: 4Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: cache
spec:
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 500m, memory: 256Mi}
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
      requests: {cpu: 500m, memory: 256Mi}
