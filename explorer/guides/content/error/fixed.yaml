apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A one-off pod's app gives up after 5 s
  kubernetesVersion: "1.37"
  apps:
  - timeline:
    - {after: 5s, exit: 0}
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
  name: report
spec:
  restartPolicy: Never
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 500m, memory: 256Mi}
