apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A step creates a second pod named web
  kubernetesVersion: "1.37"
  steps:
  - at: 10s
    create:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web-2
        labels: {copy: "2"}
      spec:
        containers:
        - name: app
          image: example.com/app:1
          resources:
            requests: {cpu: 500m, memory: 256Mi}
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
