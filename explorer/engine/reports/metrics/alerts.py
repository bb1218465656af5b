"""For each finding's code: the series that would reveal it, a rule to alert on, and what stays hidden."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

import yaml
from msgspec import Struct

from explorer.engine.kube.versions import Release
from explorer.engine.reports.metrics.catalogue import FAMILIES


class Alert(NamedTuple):
    name: str
    codes: str  # globs, with spaces between
    expr: str
    hold: str = ""
    blind: tuple[str, ...] = ()

    @property
    def series(self) -> list[str]:
        words = (word.removesuffix("_count") for word in re.findall(r"\w+", self.expr))
        return [word for word in dict.fromkeys(words) if word in FAMILIES]

    @property
    def rule(self) -> str:
        rule = {"alert": self.name, "expr": self.expr} | ({"for": self.hold} if self.hold else {})
        return yaml.safe_dump([rule], sort_keys=False, width=1000).strip()


class Watch(Struct):
    series: list[str]
    rule: str
    blind_spots: list[str]


def _rose(selector: str, by: int = 0) -> str:
    """A labelled counter is absent until its first event, and `increase` alone misses that one."""
    return f"increase({selector}[10m]) > {by} or ({selector} > {by} unless {selector} offset 10m)"


def _rejected(name: str, codes: str, reasons: str, *blind: str) -> Alert:
    return Alert(name, codes, _rose(f'kubelet_admission_rejections_total{{reason=~"{reasons}"}}'), "", blind)


def _refused(name: str, codes: str, status: str) -> Alert:
    expr = _rose(f'apiserver_request_total{{code=~"{status}"}}')
    return Alert(
        name, codes, expr, "", ("The series does not name the object, and other clients' requests count too.",)
    )


_POD_LEVEL = "kube_pod_container_resource_requests misses pod-level requests. kube_pod_resource_request has them."
_OVERWRITTEN = "A deferred resize that is overwritten by one that fits counts as accepted."
_TWICE = "Two containers' changes that net to zero still count twice in kubelet_container_requested_resizes_total."
_FAILED = 'kube_pod_status_phase{phase="Failed"} == 1'
_READY = 'sum by (namespace) (kube_pod_status_ready{condition="true"})'
_OWN_REASONS = (
    "PodFeatureUnsupported PodLevelResourcesNotSupported PodOSNotSupported PodOSSelectorNodeLabelDoesNotMatch "
    "UnexpectedAdmissionError"
)

ALERTS = (
    _rejected(
        "KubeletOutOfResource",
        "OutOf*",
        "OutOf.*",
        "kube_pod_status_reason has a fixed list of reasons, and never shows OutOfcpu or its like.",
        _POD_LEVEL,
    ),
    _rejected("KubeletRejectedPod", _OWN_REASONS, _OWN_REASONS.replace(" ", "|"), "The series does not name the pod."),
    _rejected(
        "KubeletRejectedPlacement",
        "NodeAffinity NodePorts TaintToleration",
        "Other",
        "Node affinity, host ports and taints all count as Other.",
    ),
    Alert("KubeletRejectionLoop", "ReplacementLoop", _rose("kubelet_admission_rejections_total", 10)),
    Alert("KubeletPreemptedPod", "Preempting", _rose("kubelet_preemptions")),
    Alert("KubeletEvictedPod", "Evicted", 'kube_pod_status_reason{reason="Evicted"} == 1'),
    Alert("PodUnschedulable", "FailedScheduling", "kube_pod_status_unschedulable == 1", "1m", (_POD_LEVEL,)),
    Alert(
        "SchedulerPreemptedPod",
        "Preempted",
        _rose("scheduler_preemption_victims_count"),
        "",
        ("scheduler_preemption_attempts_total also rises when preemption cannot help.",),
    ),
    Alert(
        "ResizeDeferred",
        "ResizeDeferred",
        'kubelet_pod_pending_resizes{reason="deferred"} > 0',
        "1m",
        (_OVERWRITTEN, _TWICE),
    ),
    Alert(
        "ResizeInfeasible",
        "ResizeInfeasible",
        'kubelet_pod_pending_resizes{reason="infeasible"} > 0',
        "",
        ("kube-state-metrics shows the size that was asked for, and not the one applied.", _TWICE),
    ),
    Alert("ResizeFailing", "ResizeError", _rose('kubelet_pod_resize_duration_milliseconds_count{success="false"}')),
    Alert(
        "ContainerOOMKilled",
        "OOMKilled",
        'kube_pod_container_status_last_terminated_reason{reason="OOMKilled"} == 1',
        "",
        ("A container's container_oom_events_total ends with it. A container that never restarts has no last state.",),
    ),
    Alert(
        "ContainerCrashLooping",
        "CrashLoopBackOff",
        'max_over_time(kube_pod_container_status_waiting_reason{reason="CrashLoopBackOff"}[5m]) == 1',
        "",
        ("The reason is set only during the waits, so the rule looks over a range.",),
    ),
    Alert(
        "CPUThrottlingHigh",
        "CPUThrottlingHigh",
        "rate(container_cpu_cfs_throttled_periods_total[5m]) / rate(container_cpu_cfs_periods_total[5m]) > 0.25",
        "",
        ("Throttling at a pod-level limit shows only on the series whose container label is empty.",),
    ),
    Alert(
        "ProbeFailing",
        "Unhealthy",
        _rose('prober_probe_total{result="failed",probe_type!="Startup"}', 2),
        "",
        (
            "prober_probe_duration_seconds leaves failed probes out, so it hides timeouts.",
            "The rule leaves out startup probes, which are meant to fail at first.",
        ),
    ),
    Alert("PodFailed", "Error DeadlineExceeded BackoffLimitExceeded PodFailurePolicy", _FAILED),
    Alert(
        "PodNotReady",
        "ReadinessGatesNotReady ProgressDeadlineExceeded RolloutStuck",
        'kube_pod_status_phase{phase=~"Pending|Running"} == 1 '
        'unless on (uid) kube_pod_status_ready{condition="true"} == 1',
        "2m",
    ),
    Alert(
        "ReadyPodsLost",
        "NodeNotReady DeletionByPodGC TaintManagerEviction EvictionByEvictionAPI",
        f"({_READY} or 0 * max_over_time({_READY}[30m:15s])) < max_over_time({_READY}[30m:15s])",
        "6m",
        ("A lost pod's series simply end, and a scale-down looks the same.",),
    ),
    Alert("DrainBlocked", "DrainBlocked", _rose('apiserver_request_total{subresource="eviction",code=~"429|500"}')),
    _refused("RequestMalformed", "BadRequest InternalError", "400|500"),
    _refused("RequestForbidden", "Forbidden", "403"),
    _refused("RequestNotFound", "NotFound", "404"),
    _refused("RequestConflicts", "AlreadyExists", "409"),
    _refused("RequestInvalid", "Invalid", "422"),
    Alert(
        "ContainerCannotStart",
        "ImagePullBackOff ErrImage* InvalidImageName CreateContainerConfigError FailedMount FailedAttachVolume "
        "FailedCreatePodSandBox",
        "kube_pod_container_status_waiting_reason == 1",
        "10m",
        ("podfate does not simulate this failure, so the rule is untested.",),
    ),
)


def alert_for(code: str) -> Alert | None:
    return next((each for each in ALERTS if any(fnmatchcase(code, glob) for glob in each.codes.split())), None)


def watch(code: str, release: Release) -> Watch | None:
    if (alert := alert_for(code)) is None:
        return None
    absent = [FAMILIES[name] for name in alert.series if not FAMILIES[name].exists_in(release)]
    late = [f"{each.name} first shipped in {each.first_release}, so {release} cannot show this." for each in absent]
    return Watch(alert.series, alert.rule, [*late, *alert.blind])
