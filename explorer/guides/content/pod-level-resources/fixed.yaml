apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: Killed while under its own limit
  kubernetesVersion: "1.37"
  duration: 2m
  apps:
  - container: app
    timeline:
    - {after: 0s, memory: 700Mi}
  - container: cache
    timeline:
    - {after: 0s, memory: 100Mi}
    - {after: 30s, memory: 500Mi}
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
kind: Pod
metadata:
  name: web
spec:
  resources:
    limits: {memory: 1536Mi}
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {memory: 100Mi}
      limits: {memory: 800Mi}
  - name: cache
    image: example.com/cache:1
    resources:
      requests: {memory: 100Mi}
      limits: {memory: 800Mi}
