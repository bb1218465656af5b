apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: An overwritten resize counts as accepted
  kubernetesVersion: "1.37"
  steps:
  - at: 10s
    resize: pod/web
    with:
      spec:
        containers:
        - {name: app, resources: {requests: {cpu: 3}}}
  - at: 30s
    resize: pod/web
    with:
      spec:
        containers:
        - {name: app, resources: {requests: {cpu: 2}}}
  expect:
  - {code: ResizeDeferred}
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
  name: batch
spec:
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 2}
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
