apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A new feature on an older node
  kubernetesVersion: "1.36"
  expect:
  - {code: FailedScheduling}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 4, memory: 8Gi}
  nodeInfo: {kubeletVersion: v1.35.4}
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
    restartPolicy: Never
    restartPolicyRules:
    - action: RestartAllContainers
      exitCodes: {operator: In, values: [42]}
