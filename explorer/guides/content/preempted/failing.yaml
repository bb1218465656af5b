apiVersion: podfate/v1
kind: Scenario
metadata:
  name: example
spec:
  title: An urgent pod arrives at a full node
  kubernetesVersion: "1.37"
  steps:
  - at: 10s
    create:
      apiVersion: v1
      kind: Pod
      metadata:
        name: payments
      spec:
        priorityClassName: urgent
        containers:
        - name: app
          image: example.com/app:1
          resources:
            requests: {cpu: 2, memory: 256Mi}
  expect:
  - {code: Preempted}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}
status:
  allocatable: {cpu: 4, memory: 8Gi}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: urgent
value: 1000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests: {cpu: 2, memory: 256Mi}
