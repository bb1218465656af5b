apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A resize waits for a neighbour to leave
  kubernetesVersion: "1.37"
  duration: 1m
  steps:
  - at: 10s
    resize: pod/web
    with:
      spec:
        containers:
        - name: app
          resources: {requests: {cpu: 3}}
  - {at: 40s, delete: pod/batch}
  expect:
  - {code: ResizeDeferred}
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
  name: batch
spec:
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 2, memory: 256Mi}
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
      requests: {cpu: 1, memory: 256Mi}
