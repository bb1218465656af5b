apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A node-critical pod is bound to a full node
  kubernetesVersion: "1.37"
  steps:
  - at: 10s
    create:
      apiVersion: v1
      kind: Pod
      metadata:
        name: agent
      spec:
        nodeName: node-a
        priorityClassName: system-node-critical
        containers:
        - name: app
          image: example.com/app:1
          resources:
            requests: {cpu: 1, memory: 256Mi}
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
      requests: {cpu: 3, memory: 256Mi}
