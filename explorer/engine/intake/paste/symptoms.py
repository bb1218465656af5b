"""Text that names a symptom and no cause gets the next command to run."""

import re

from explorer.engine.core.records.run import Notice

_PODS = "kubectl get pods -A --field-selector=status.phase!=Running,status.phase!=Succeeded"
_POD = "kubectl describe pod POD -n NAMESPACE"
_WARNINGS = "kubectl get events -n NAMESPACE --field-selector=type=Warning --sort-by=.lastTimestamp"
_NODES = "kubectl describe nodes"

# The alerts of kube-prometheus (kubernetes-mixin) that bear on pods, by pattern.
_ALERTS = {
    r"KubePod(?:CrashLooping|NotReady)|KubeContainerWaiting": _POD,
    r"Kube(?:Deployment|StatefulSet|DaemonSet)(?:Replicas|Generation|Rollout|Update|Not|Mis)\w+": _WARNINGS,
    r"KubeJob(?:Failed|NotCompleted|Completion)": "kubectl describe pods -n NAMESPACE -l job-name=JOB",
    r"Kube(?:CPU|Memory)QuotaOvercommit|KubeQuota\w+": "kubectl describe resourcequota -n NAMESPACE",
    r"Kube(?:CPU|Memory|Mem)Overcommit|KubeletTooManyPods|KubeNode\w+|Kubelet(?:Pleg|PodStartUp|Down)\w*": _NODES,
    r"CPUThrottlingHigh": "kubectl get pod POD -n NAMESPACE -o yaml; kubectl top pods --containers -n NAMESPACE",
    r"KubeHpa\w+|KubePdb\w+|KubePersistentVolume\w+": _WARNINGS,
}
_HELM = re.compile(
    r"(?:INSTALLATION|UPGRADE) FAILED|Error: (?:timed out waiting for the condition|context deadline exceeded)"
    r"|[Hh]elm\b.*(?:timed out waiting|context deadline exceeded)"
)
_WAITING = re.compile(
    r"(?im)^\W*(?:status\W+|phase\W+)?(Pending|ContainerCreating)\W*$"
    r"|\d/\d+\s+(Pending|ContainerCreating)\s|\b(?:is|in|stays?) (Pending)\b"
)


def next_steps(text: str) -> list[Notice]:
    steps = [
        (f"The alert {found[0]} names a symptom, not its cause.", command)
        for pattern, command in _ALERTS.items()
        if (found := re.search(rf"\b(?:{pattern})\b", text))
    ]
    if _HELM.search(text) and re.search("timed out|deadline exceeded|not ready", text):
        steps.append(("Helm only says that something did not become ready in time.", _WARNINGS))
    if waiting := _WAITING.search(text):
        state = next(filter(None, waiting.groups()))
        steps.append((f"{state} says that a pod waits, not why. `{_PODS}` lists such pods.", _POD))
    return [Notice(0, f"{said} Run this, and paste what it prints:", level="next", command=run) for said, run in steps]
