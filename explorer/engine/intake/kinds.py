"""The kinds that can bear on a pod's fate, and the order in which they are created."""

from difflib import get_close_matches
from functools import lru_cache

from explorer.engine.kube.objects import WORKLOAD_KINDS, kind_named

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

_OF_DEVICES = ("DeviceClass", "DeviceTaintRule", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice")
# These could change the outcome, and no component reads them.
NOT_MODELLED = {
    "KubeletConfiguration": "No kubelet reads this document. Put its fields under the Scenario's `kubelets[].config`.",
    **dict.fromkeys(_OF_DEVICES, "Dynamic resource allocation is not modelled."),
    **dict.fromkeys(("PodGroup", "Workload"), "Gang scheduling is not modelled."),
    "CSIStorageCapacity": "Storage capacity is not tracked: provisioning always succeeds.",
}
_ADD_ONS = ("autoscaling.k8s.io", "gateway.networking.k8s.io")  # the project's own, but installed as CRDs
_BY_LOWER_CASE = {kind.lower(): kind for kind in (*CREATION_ORDER, "Scenario")}


def is_custom(api_version: object) -> bool:
    """Whether an object is of a group that Kubernetes does not ship, whatever its kind is called."""
    group = api_version.rpartition("/")[0] if isinstance(api_version, str) else ""
    return "." in group and (not group.endswith(".k8s.io") or group in _ADD_ONS)


@lru_cache(maxsize=256)
def meant(kind: str, api_version: str) -> str:
    """The kind that a misspelt one stands for, so that it is refused and not skipped."""
    if kind in CREATION_ORDER or is_custom(api_version) or kind.endswith(("Binding", "Template", "Review")):
        return kind
    close = get_close_matches(kind.lower()[:64], _BY_LOWER_CASE, 1, 0.85)
    return _BY_LOWER_CASE[close[0]] if close else kind_named(kind)
