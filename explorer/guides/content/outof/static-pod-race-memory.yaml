apiVersion: podfate/v1
kind: Scenario
metadata:
  name: static-pod-race
spec:
  title: OutOfmemory on a new node
  description: >-
    A large static pod holds memory that
    the scheduler believes to be free.
  kubernetesVersion: "1.34"
  kubelets:
  - nodes: node-a
    mirrorPodDelay: 5s  # try 0s
    staticPods:
    - apiVersion: v1
      kind: Pod
      metadata: {name: cache, namespace: kube-system}
      spec:
        containers:
        - name: cache
          image: example.com/cache:1
          resources:
            requests: {memory: 15208Mi}
  steps:
  - at: 7s  # a second node joins
    create:
      apiVersion: v1
      kind: Node
      metadata:
        name: node-b
      status:
        allocatable: {cpu: 8, memory: 36752100Ki, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
status:
  allocatable: {cpu: 8, memory: 36752100Ki, pods: 110}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 2
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
      - name: search
        image: example.com/search:1
        resources:
          requests: {cpu: 1, memory: 16G}
