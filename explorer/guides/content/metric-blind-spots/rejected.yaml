apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A rejected pod has no reason in kube-state-metrics
  kubernetesVersion: "1.37"
  expect:
  - {code: OutOfcpu}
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
  nodeName: node-a
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 5}
