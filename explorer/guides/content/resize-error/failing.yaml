apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A limit is lowered to 256Mi while the app holds 400Mi
  kubernetesVersion: "1.37"
  duration: 2m
  apps:
  - timeline:
    - {after: 0s, memory: 400Mi}
  steps:
  - at: 10s
    resize: pod/web
    with:
      spec:
        containers:
        - name: app
          resources: {limits: {memory: 256Mi}}
  expect:
  - {code: ResizeError}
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
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {memory: 128Mi}
      limits: {memory: 1Gi}
