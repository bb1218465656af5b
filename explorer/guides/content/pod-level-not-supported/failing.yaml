apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: One kubelet has the gate off
  kubernetesVersion: "1.34"
  kubelets:
  - config:
      featureGates: {PodLevelResources: false}
  expect:
  - {code: PodLevelResourcesNotSupported}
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
  resources:
    limits: {cpu: 1, memory: 1Gi}
  containers:
  - name: app
    image: example.com/app:1
