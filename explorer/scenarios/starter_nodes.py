"""Three ordinary nodes, for an input that has none."""

_NODE = """\
---
apiVersion: v1
kind: Node
metadata:
  name: node-{zone}
  labels:
    kubernetes.io/hostname: node-{zone}
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    topology.kubernetes.io/zone: zone-{zone}
status:
  capacity: {{cpu: "4", memory: 16Gi, ephemeral-storage: 100Gi, pods: "110"}}
  allocatable: {{cpu: 3920m, memory: 13Gi, ephemeral-storage: 45Gi, pods: "110"}}
"""
STARTER_NODES = "".join(_NODE.format(zone=zone) for zone in "abc")
_LARGEST_TO_EXTEND = 256 * 1024


def with_starter_nodes(files: dict[str, str | bytes]) -> dict[str, str | bytes]:
    """Appended to the last YAML file in the editor, or else in a file of their own."""
    for name, text in reversed(files.items()):
        yaml = isinstance(text, str) and "kind:" in text and not text.lstrip().startswith("{")
        if yaml and len(text) <= _LARGEST_TO_EXTEND:
            return files | {name: f"{str(text).rstrip()}\n{STARTER_NODES}"}
    return files | {"added-nodes.yaml": STARTER_NODES}
