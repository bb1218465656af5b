apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A Windows pod lands on the larger, Linux node
  kubernetesVersion: "1.37"
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 16, memory: 64Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: node-w
  labels: {kubernetes.io/hostname: node-w, kubernetes.io/os: windows}
status:
  allocatable: {cpu: 4, memory: 8Gi}
  nodeInfo: {operatingSystem: windows}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  os: {name: windows}
  nodeSelector: {kubernetes.io/os: windows}
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 500m, memory: 256Mi}
