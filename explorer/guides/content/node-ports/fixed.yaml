apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: Two pods that want port 80 are bound to one node
  kubernetesVersion: "1.37"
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
  name: ingress
spec:
  nodeName: node-b
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 500m, memory: 256Mi}
    ports:
    - {containerPort: 80, hostPort: 80}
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
    ports:
    - {containerPort: 80, hostPort: 80}
