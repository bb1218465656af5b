apiVersion: podfate/v1
kind: Scenario
metadata:
  name: static-pod-race
spec:
  title: OutOfcpu on a new node
  description: >-
    The scheduler fills a new node before it can see
    the static pod that is already running there.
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
        allocatable: {cpu: 3920m, memory: 13Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
status:
  allocatable: {cpu: 3920m, memory: 13Gi, pods: 110}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logs
spec:
  selector:
    matchLabels: {app: logs}
  template:
    metadata:
      labels: {app: logs}
    spec:
      containers:
      - name: logs
        image: example.com/logs:1
        resources:
          requests: {cpu: 103m, memory: 200Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 3
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: api
        image: example.com/api:1
        resources:
          requests: {cpu: 1, memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 6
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
          requests: {cpu: 119m, memory: 256Mi}
