apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: Two changes that cancel out count twice
  kubernetesVersion: "1.37"
  steps:
  - at: 10s
    resize: pod/web
    with:
      spec:
        containers:
        - {name: app, resources: {requests: {cpu: 2}}}
        - {name: log, resources: {requests: {cpu: 1}}}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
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
      requests: {cpu: 1}
  - name: log
    image: example.com/app:1
    resources:
      requests: {cpu: 2}
