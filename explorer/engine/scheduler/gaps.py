from explorer.engine.core.gaps import Gap

GAPS = (
    Gap("Pod", "spec.affinity.podAffinity", "Pod affinity is not checked."),
    Gap("Pod", "spec.affinity.podAntiAffinity", "Pod anti-affinity is not checked."),
    Gap("Pod", "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution", "It is not scored."),
    Gap("Pod", "spec.topologySpreadConstraints", "Topology spread is not checked."),
    Gap("Pod", "spec.volumes.*.persistentVolumeClaim", "Claims are not checked."),
    Gap("Pod", "spec.schedulingGates", "Scheduling gates are not honoured."),
    Gap("Pod", "spec.resourceClaims", "Dynamic resource allocation is not modelled."),
    Gap("Pod", "spec.priorityClassName", "Priority orders the queue, but nothing is preempted."),
    Gap("Pod", "spec.schedulerName", "Only the default scheduler runs.", lambda name: name != "default-scheduler"),
    Gap("KubeSchedulerConfiguration", "", "The default profile is used."),
)
