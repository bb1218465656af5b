apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A Guaranteed pod wants all four CPUs, and the static policy keeps one back
  kubernetesVersion: "1.37"
  kubelets:
  - config: {cpuManagerPolicy: static}
  expect:
  - {code: UnexpectedAdmissionError}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  capacity: {cpu: 4, memory: 8Gi}
  allocatable: {cpu: 3500m, memory: 8Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  nodeName: node-a
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 4, memory: 1Gi}
      limits: {cpu: 4, memory: 1Gi}
