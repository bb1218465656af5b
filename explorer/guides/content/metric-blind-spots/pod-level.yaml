apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: Container series miss a pod-level request
  kubernetesVersion: "1.37"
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
  resources:
    requests: {cpu: 2}
  containers:
  - name: app
    image: example.com/app:1
