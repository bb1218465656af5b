"""What the volume controller and the scheduler both read from claims, volumes and classes."""

from explorer.engine.kube.objects import Json, Object, dig
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.quantity import amount

SELECTED_NODE = "volume.kubernetes.io/selected-node"


def claim_name(pod: Pod, volume: Json) -> str | None:
    if "ephemeral" in volume:
        return f"{pod.name}-{volume.get('name')}"
    name: str | None = dig(volume, "persistentVolumeClaim", "claimName")
    return name


def class_name(holder: Object) -> str:
    name = holder.annotations.get("volume.beta.kubernetes.io/storage-class", holder.spec.get("storageClassName"))
    return name or ""


def size_of(holder: Object) -> int:
    written = dig(holder.spec, "capacity", "storage") or dig(holder.spec, "resources", "requests", "storage")
    return amount("storage", written)


def could_hold(volume: Object, claim: Object) -> bool:
    """Whether its class, mode and size suit, and it is not being deleted."""
    return (
        class_name(volume) == class_name(claim)
        and (volume.spec.get("volumeMode") or "Filesystem") == (claim.spec.get("volumeMode") or "Filesystem")
        and size_of(volume) >= size_of(claim)
        and not dig(volume.data, "metadata", "deletionTimestamp")
    )


def allows_access(volume: Object, claim: Object) -> bool:
    return set(claim.spec.get("accessModes") or ()) <= set(volume.spec.get("accessModes") or ())


def provisions(storage_class: Object) -> bool:
    return storage_class.data.get("provisioner") not in (None, "", "kubernetes.io/no-provisioner")


def waits_for_consumer(storage_class: Object | None) -> bool:
    return storage_class is not None and storage_class.data.get("volumeBindingMode") == "WaitForFirstConsumer"


def allowed_terms(storage_class: Object) -> list[Json]:
    """Its `allowedTopologies`, as node selector terms."""
    return [
        {"matchExpressions": [each | {"operator": "In"} for each in term.get("matchLabelExpressions") or ()]}
        for term in storage_class.data.get("allowedTopologies") or ()
    ]
