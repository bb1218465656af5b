"""The kinds that can bear on a pod's fate, and the order in which they are created."""

from explorer.engine.kube.objects import WORKLOAD_KINDS

_FIRST = (
    "KubeSchedulerConfiguration",
    "Namespace",
    "PriorityClass",
    "RuntimeClass",
    "LimitRange",
    "ResourceQuota",
    "StorageClass",
    "CSIDriver",
    "CSINode",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Service",
    "PodDisruptionBudget",
    "HorizontalPodAutoscaler",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "Node",
)
CREATION_ORDER = {kind: rank for rank, kind in enumerate(_FIRST)} | dict.fromkeys(("Pod", *WORKLOAD_KINDS), len(_FIRST))
