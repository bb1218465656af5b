apiVersion: podfate/v1
kind: Scenario
metadata:
  name: static-pod-race
spec:
  title: OutOfpods on a new node
  description: >-
    A static pod takes one of 32 pod slots,
    and the scheduler hands out all 32.
  kubernetesVersion: "1.34"
  kubelets:
  - nodes: node-a
    mirrorPodDelay: 5s  # try 0s
    staticPods:
    - apiVersion: v1
      kind: Pod
      metadata: {name: kube-proxy, namespace: kube-system}
      spec:
        containers:
        - name: kube-proxy
          image: example.com/kube-proxy:1
          resources:
            requests: {cpu: 100m}
  steps:
  - at: 7s  # a second node joins
    create:
      apiVersion: v1
      kind: Node
      metadata:
        name: node-b
      status:
        allocatable: {cpu: 3920m, memory: 13Gi, pods: 32}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
status:
  allocatable: {cpu: 3920m, memory: 13Gi, pods: 32}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 32
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1
        resources:
          requests: {cpu: 50m, memory: 64Mi}
