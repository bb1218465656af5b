apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A pod grows from 1 CPU to 3 beside one that holds 2
  kubernetesVersion: "1.37"
  steps:
  - at: 10s
    resize: pod/web
    with:
      spec:
        containers:
        - name: app
          resources: {requests: {cpu: 2}}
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
