apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A pod is bound to a tainted node
  kubernetesVersion: "1.37"
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
spec:
  taints:
  - {key: maintenance, effect: NoExecute}
status:
  allocatable: {cpu: 4, memory: 8Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}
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
