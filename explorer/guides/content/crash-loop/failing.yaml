apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: A script that finishes in 5 s is run under the default restart policy
  kubernetesVersion: "1.37"
  duration: 3m
  apps:
  - timeline:
    - {after: 5s, exit: 0}
  expect:
  - {code: CrashLoopBackOff}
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
  name: migrate
spec:
  restartPolicy: Always
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 500m, memory: 256Mi}
