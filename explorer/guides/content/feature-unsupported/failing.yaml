apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A pod that restarts all its containers together is bound to a kubelet with that gate off
  kubernetesVersion: "1.37"
  kubelets:
  - nodes: node-a
    config:
      featureGates: {RestartAllContainersOnContainerExits: false}
  expect:
  - {code: PodFeatureUnsupported}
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
  name: web
spec:
  nodeName: node-a
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 500m, memory: 256Mi}
    restartPolicy: Never
    restartPolicyRules:
    - action: RestartAllContainers
      exitCodes: {operator: In, values: [42]}
