"""Where a cloud provider's reservations differ between releases."""

from explorer.engine.kube.versions import Switch

GKE_RESERVES_BY_POD_DENSITY = Switch(since=37)
