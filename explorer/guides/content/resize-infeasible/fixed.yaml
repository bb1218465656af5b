apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A pod asks for 6 CPUs on a node of 4
  kubernetesVersion: "1.35"
  steps:
  - at: 10s
    resize: pod/web
    with:
      spec:
        containers:
        - name: app
          resources: {requests: {cpu: 4}}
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
      requests: {cpu: 500m, memory: 256Mi}
