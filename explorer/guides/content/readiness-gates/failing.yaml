apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A pod waits for a condition that nothing sets
  kubernetesVersion: "1.37"
  expect:
  - {code: ReadinessGatesNotReady}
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
  readinessGates:
  - conditionType: example.com/attached
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 500m, memory: 256Mi}
