"""Every family of series, declared once. The exposition text, the Metrics tab and docs/metrics.md all read this."""

from dataclasses import dataclass
from typing import Any

from explorer.engine.kube.gates import OLDEST
from explorer.engine.kube.switches import metrics as switches
from explorer.engine.kube.versions import Release, Switch

SHIPPED, PROPOSED, DRAFT = "shipped", "proposed", "draft"
STANDINGS = {SHIPPED: "Shipped", PROPOSED: "Proposed, not shipped", DRAFT: "Drafts: proposed, then renamed or dropped"}
COUNTER, GAUGE, HISTOGRAM = "counter", "gauge", "histogram"
KSM = "kube-state-metrics"


@dataclass(frozen=True, eq=False)
class Family:
    source: str  # one that ends in a slash is followed by a node's name
    name: str
    type: str
    labels: tuple[str, ...]
    meaning: str
    help: str = ""  # Kubernetes' own, where it was recorded
    stability: str = "ALPHA"
    standing: str = SHIPPED
    releases: Switch = Switch()  # noqa: RUF009
    gate: str = ""
    buckets: tuple[float, ...] = ()
    successor: str = ""  # of a draft
    aliases: tuple[str, ...] = ()  # other names that the proposals use

    def exists_in(self, release: Release) -> bool:
        return release.has(self.releases) and (not self.gate or release.enabled(self.gate))

    @property
    def per(self) -> str:
        """What its number of series grows with."""
        return "pod" if "pod" in self.labels else "node" if self.source.endswith("/") else "cluster"

    @property
    def first_release(self) -> str:
        if self.standing != SHIPPED:
            return "proposed, in no release"
        if self.source == KSM:
            return "kube-state-metrics 2.20 or earlier"
        return f"1.{self.releases.since}" + (" or earlier" if self.releases.since == OLDEST else "")

    @property
    def help_text(self) -> str:
        mark = self.stability if self.standing == SHIPPED else "PROPOSED"
        return (f"[{mark}] " if mark.isupper() else "") + (self.help or self.meaning)

    @property
    def promql(self) -> str:
        labels = [each for each in self.labels if each not in ("uid", "pod_uid", "id", "image", "name", "cpu")]
        labels = list(self.labels) if "stage" in self.labels else labels
        if self.type == HISTOGRAM:
            return f"histogram_quantile(0.99, sum by ({', '.join(['le', *labels])}) (rate({self.name}_bucket[5m])))"
        inner = f"rate({self.name}[5m])" if self.type == COUNTER else self.name
        return f"sum by ({', '.join(labels)}) ({inner})" if labels else f"sum({inner})"


FAMILIES: dict[str, Family] = {}


def _declare(source: str, name: str, kind: str, labels: str, meaning: str, **more: Any) -> Family:
    FAMILIES[name] = Family(source, name, kind, tuple(labels.split()), meaning, **more)
    return FAMILIES[name]


def _kubelet(name: str, kind: str, labels: str, meaning: str, **more: Any) -> Family:
    return _declare("kubelet/", f"kubelet_{name}", kind, labels, meaning, **more)


def _resize(name: str, kind: str, labels: str, meaning: str, **more: Any) -> Family:
    return _kubelet(name, kind, labels, meaning, **{"releases": switches.RESIZE_METRICS, **more})


def _cgroup(name: str, kind: str, meaning: str, text: str, extra: str = "") -> Family:
    labels = f"namespace pod container id image name {extra}"
    return _declare("cadvisor/", f"container_{name}", kind, labels, meaning, help=text, stability="not stated")


def _state(name: str, labels: str, meaning: str, stability: str = "STABLE", kind: str = GAUGE) -> Family:
    return _declare(KSM, f"kube_pod_{name}", kind, f"namespace pod uid {labels}", meaning, stability=stability)


def _proposed(name: str, kind: str, labels: str, meaning: str, source: str = "proposed/", **more: Any) -> Family:
    return _declare(source, name, kind, labels, meaning, **{"standing": PROPOSED, "stability": "proposed", **more})


def _draft(name: str, kind: str, labels: str, meaning: str, successor: Family | None = None, **more: Any) -> Family:
    return _proposed(name, kind, labels, meaning, standing=DRAFT, successor=successor.name if successor else "", **more)


REQUESTED_RESIZES = _resize(
    "container_requested_resizes_total",
    COUNTER,
    "resource requirement operation",
    "One for each container, resource and requirement that differs from the previous spec, whatever the outcome. "
    "A change to spec.resources alone is not counted.",
    help="Number of requested resizes, counted at the container level. Different resources on the same container are "
    "counted separately. The 'requirement' label refers to 'memory' or 'limits'; the 'operation' label can be one of "
    "'add', 'remove', 'increase' or 'decrease'.",
)
RESIZE_DURATION = _resize(
    "pod_resize_duration_milliseconds",
    HISTOGRAM,
    "success",
    "Each attempt to apply a resize, failed retries included. Waiting for room is not timed.",
    help="Duration in milliseconds to actuate a pod resize",
    buckets=(10, 50, 100, 500, 1000, 2000, 5000, 10000, 20000, 30000, 60000, 120000, 300000, 600000),
    aliases=("kubelet_pod_resize_duration_seconds",),
)
INFEASIBLE_RESIZES = _resize(
    "pod_infeasible_resizes_total",
    COUNTER,
    "reason_detail",
    "Each evaluation of a resize that ends as Infeasible.",
    help="Number of infeasible resizes for pods.",
)
DEFERRED_ACCEPTED = _resize(
    "pod_deferred_accepted_resizes_total",
    COUNTER,
    "retry_trigger",
    "Deferred resizes that a retry accepted. One that was overwritten by a size that fits counts too.",
    help="Cumulative number of resizes that were accepted after being deferred.",
)
PENDING_RESIZES = _resize(
    "pod_pending_resizes",
    GAUGE,
    "reason priority_bucket",
    "Pods with PodResizePending, recounted when a condition comes or goes, and not when its reason flips. "
    "priority_bucket is there from 1.37.",
    help="Number of pending resizes for pods.",
)
RESIZES_IN_PROGRESS = _resize(
    "pod_in_progress_resizes",
    GAUGE,
    "",
    "Pods with PodResizeInProgress.",
    help="Number of in-progress resizes for pods.",
)
DEFERRAL_DURATION = _resize(
    "pod_deferred_resize_duration_seconds",
    HISTOGRAM,
    "resolution priority_bucket",
    "How long a resize had been deferred when it was accepted or reverted, or its pod ended.",
    releases=switches.RESIZE_PRIORITY_METRICS,
    buckets=(5, 10, 15, 20, 30, 45, 60, 90, 120, 150, 180, 300, 600, 1200, 1800, 3600),
)
LEVEL_ADMISSIONS = _kubelet(
    "pod_level_resources_admission_total",
    COUNTER,
    "config_mode qos_class",
    "Pods admitted, by the level at which they set resources. Admission after a kubelet restart counts again.",
    releases=switches.POD_LEVEL_ADMISSION_METRIC,
    gate="PodLevelResources",
)
REJECTIONS = _kubelet(
    "admission_rejections_total",
    COUNTER,
    "reason",
    "New pods that the kubelet refused. Node affinity, host ports and taints all count as Other.",
    help="Cumulative number pod admission rejections by the Kubelet.",
)
PREEMPTIONS = _kubelet(
    "preemptions",
    COUNTER,
    "preemption_signal",
    "Pods that the kubelet evicted to admit a critical pod.",
    help="Cumulative number of pod preemptions by preemption resource",
)
EVICTIONS = _kubelet("evictions", COUNTER, "eviction_signal", "Pods evicted for node pressure.")
STARTED = _kubelet(
    "started_containers_total",
    COUNTER,
    "container_type",
    "Container starts, restarts included.",
    help="Cumulative number of containers started",
)
TERMINATED = _kubelet(
    "terminated_containers_total",
    COUNTER,
    "container_type exit_code reason",
    "Container ends. With reason OOMKilled it is the kubelet's nearest thing to a count of OOM kills.",
    releases=switches.TERMINATED_CONTAINERS_METRIC,
)
PROBES = _declare(
    "probes/",
    "prober_probe_total",
    COUNTER,
    "namespace pod container probe_type pod_uid result",
    "Each probe that ran, before thresholds apply. The series go with their pod.",
    stability="BETA",
    help="Cumulative number of a liveness, readiness or startup probe for a container by result.",
)
PROBE_DURATION = _declare(
    "probes/",
    "prober_probe_duration_seconds",
    HISTOGRAM,
    "namespace pod container probe_type",
    "How long successful probes took. Failed ones are left out, so it hides timeouts.",
    help="Duration in seconds for a probe response.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10),
)

CPU_USAGE = _cgroup(
    "cpu_usage_seconds_total",
    COUNTER,
    "CPU time used. The pod's own cgroup has an empty container label.",
    "Cumulative cpu time consumed in seconds.",
    "cpu",
)
PERIODS = _cgroup(
    "cpu_cfs_periods_total",
    COUNTER,
    "Periods of 100 ms in which a cgroup with a quota ran.",
    "Number of elapsed enforcement period intervals.",
)
THROTTLED_PERIODS = _cgroup(
    "cpu_cfs_throttled_periods_total",
    COUNTER,
    "Periods in which it used up its quota.",
    "Number of throttled period intervals.",
)
THROTTLED_SECONDS = _cgroup(
    "cpu_cfs_throttled_seconds_total",
    COUNTER,
    "Time spent waiting for the next period.",
    "Total time duration the container has been throttled.",
)
WORKING_SET = _cgroup("memory_working_set_bytes", GAUGE, "Memory in use.", "Current working set in bytes.")
OOM_EVENTS = _cgroup(
    "oom_events_total",
    COUNTER,
    "OOM kills. A container's series ends with the container, so only the pod's is seen to rise.",
    "Count of out of memory events observed for the container",
)
POD_CPU = _declare(
    "cadvisor/",
    "pod_cpu_usage_seconds_total",
    COUNTER,
    "namespace pod",
    "A pod's CPU time, on /metrics/resource.",
    stability="STABLE",
)
POD_MEMORY = _declare(
    "cadvisor/",
    "pod_memory_working_set_bytes",
    GAUGE,
    "namespace pod",
    "A pod's memory, on /metrics/resource.",
    stability="STABLE",
)

PENDING_PODS = _declare(
    "scheduler", "scheduler_pending_pods", GAUGE, "queue", "Pods that wait, by queue.", stability="STABLE"
)
ATTEMPTS = _declare(
    "scheduler",
    "scheduler_schedule_attempts_total",
    COUNTER,
    "profile result",
    "Each scheduling attempt.",
    stability="STABLE",
)
PREEMPTION_ATTEMPTS = _declare(
    "scheduler",
    "scheduler_preemption_attempts_total",
    COUNTER,
    "",
    "Each attempt that finds no node, even where preemption cannot help.",
    stability="STABLE",
)
VICTIMS = _declare(
    "scheduler",
    "scheduler_preemption_victims",
    HISTOGRAM,
    "",
    "The number of victims of each preemption.",
    stability="STABLE",
    buckets=(1, 2, 4, 8, 16, 32, 64),
)
POD_REQUEST, POD_LIMIT = (
    _declare(
        "scheduler",
        f"kube_pod_resource_{word}",
        GAUGE,
        "namespace pod node scheduler priority resource unit",
        f"A pod's effective {word}, pod level included, on the scheduler's /metrics/resources.",
        stability="STABLE",
        aliases=(f"kube_pod_spec_resource_{word}s",),
    )
    for word in ("request", "limit")
)
API_REQUESTS = _declare(
    "apiserver",
    "apiserver_request_total",
    COUNTER,
    "verb group version resource subresource scope code component dry_run",
    "The requests of the input and its steps, and the refused ones of controllers and drains. "
    "No other series sees a refusal.",
    stability="STABLE",
)
FEATURE_ENABLED = _declare(
    "apiserver",
    "kubernetes_feature_enabled",
    GAUGE,
    "name stage",
    "Whether a gate is on. It reads the same whether no pod or every pod uses the feature, so it is no measure of "
    "adoption. Nor is kube_pod_labels, which needs users to label their pods.",
    stability="BETA",
    aliases=("kube_pod_labels",),
)

PHASE = _state("status_phase", "phase", "1 for the pod's phase, and 0 for the others.")
QOS_CLASS = _state("status_qos_class", "qos_class", "1 for the pod's QoS class.", "experimental")
READY = _state("status_ready", "condition", "1 for the status of the pod's Ready condition.")
UNSCHEDULABLE = _state("status_unschedulable", "", "1 while PodScheduled is False.")
REASON = _state(
    "status_reason", "reason", "1 for the pod's reason, from a fixed list. OutOfcpu never shows.", "experimental"
)
RESTARTS = _state("container_status_restarts_total", "container", "A container's restart count.", kind=COUNTER)
CONTAINER_READY = _state("container_status_ready", "container", "1 while the container is ready.")
WAITING_REASON = _state("container_status_waiting_reason", "container reason", "Why a container waits, while it does.")
LAST_REASON = _state(
    "container_status_last_terminated_reason",
    "container reason",
    "Why a container's previous run ended.",
    "experimental",
)
LAST_EXIT_CODE = _state(
    "container_status_last_terminated_exitcode", "container", "The exit code of its previous run.", "experimental"
)
CONTAINER_REQUESTS, CONTAINER_LIMITS = (
    _state(
        f"container_resource_{word}",
        "container node resource unit",
        f"The {word} in a container's spec. It misses pod-level {word}, and what a resize has yet to apply.",
        "experimental",
    )
    for word in ("requests", "limits")
)

OOM_KILLS = _proposed(
    "kubelet_oom_kills_total",
    COUNTER,
    "scope resource",
    "OOM kills by whose limit was reached. The pod's are its cgroup's, less its containers' own.",
)
THROTTLED_BY_SCOPE = _proposed(
    "kubelet_cpu_cfs_throttled_seconds_total",
    COUNTER,
    "scope",
    "Time throttled, by whose limit it was. A limit that a container inherits is the pod's.",
)
LEVEL_SPEC = _proposed(
    "kube_pod_level_resource_spec",
    GAUGE,
    "namespace pod uid node resource type unit",
    "The defaulted spec.resources of each bound pod. It is meant for kube-state-metrics.",
)

_CHANGE = "resource_type operation_type"
DRAFT_CONTAINER_RESIZES = _draft(
    "kubelet_container_resize_requests_total",
    COUNTER,
    _CHANGE,
    "Renamed, with resource_type split into resource and requirement.",
    REQUESTED_RESIZES,
)
DRAFT_POD_RESIZES = _draft(
    "kubelet_pod_resize_requests_total",
    COUNTER,
    _CHANGE,
    "The net change over a pod's containers. Dropped, because a pod has no one direction when its containers' "
    "changes offset each other.",
)
DRAFT_RESIZE_DURATION = _draft(
    "kubelet_pod_resize_sli_duration_seconds",
    GAUGE,
    _CHANGE,
    "From the last completed resize's acceptance to its completion. It lost its labels, because the kubelet no longer "
    "knows what changed when it finishes.",
    RESIZE_DURATION,
)
DRAFT_INFEASIBLE = _draft(
    "kubelet_pod_infeasible_resize_total",
    COUNTER,
    "reason",
    "Renamed, and reason became reason_detail.",
    INFEASIBLE_RESIZES,
)
DRAFT_DEFERRED_ACCEPTED = _draft(
    "kubelet_pod_deferred_resize_accepted_total",
    COUNTER,
    "retry_reason",
    "Renamed, and named triggers took the place of timed and signaled.",
    DEFERRED_ACCEPTED,
)
DRAFT_ADMISSIONS = _draft(
    "pod_level_resources_admission_total",
    COUNTER,
    "config_mode qos_class status",
    "Every pod that meets the kubelet's admission. It shipped without status, for admitted pods alone.",
    LEVEL_ADMISSIONS,
)
DRAFT_VALIDATION = _draft(
    "pod_level_resources_validation_errors_total",
    COUNTER,
    "field",
    "Each validation error under spec.resources. Dropped, because one adoption metric is enough, and a count by field "
    "has too many series.",
    source="proposed/apiserver",
)
DRAFT_DEFAULTING = _draft(
    "pod_level_resources_defaulting_total",
    COUNTER,
    "requirement resource",
    "Each pod-level value that defaulting fills in. Dropped, because nothing else measures defaulting.",
    source="proposed/apiserver",
)
DRAFT_POD_OOM_KILLS = _draft(
    "kubelet_pod_oom_kills_total",
    COUNTER,
    "",
    "OOM kills at the pod's limit. It became one scope of its successor.",
    OOM_KILLS,
    aliases=("kubelet_pod_level_oom_kills_total",),
)
DRAFT_POD_THROTTLED = _draft(
    "pod_cpu_cfs_throttled_seconds_total",
    COUNTER,
    "namespace pod",
    "Time throttled at the pod's limit. It became one scope of its successor.",
    THROTTLED_BY_SCOPE,
)
DRAFT_LEVEL_REQUESTS, DRAFT_LEVEL_LIMITS = (
    _draft(
        f"kube_pod_level_resources_{word}",
        GAUGE,
        "namespace pod uid node resource unit",
        f"The pod-level {word}. Refused in the kubelet, because labels for pod, namespace and uid make too many "
        "series for a core component.",
        LEVEL_SPEC,
        aliases=(f"kube_pod_level_resource_{word}", f"kube_pod_resources_{word}", f"kube_pod_spec_resources_{word}"),
    )
    for word in ("requests", "limits")
)


def search(words: str) -> list[Family]:
    """By any part of a name, an earlier name or the meaning. A draft comes after what took its place."""
    wanted = words.partition("{")[0].strip().lower()
    named = [each for each in FAMILIES.values() if any(wanted in name for name in (each.name, *each.aliases))]
    found = named or [each for each in FAMILIES.values() if wanted in each.meaning.lower() or each.name in wanted]
    return list(dict.fromkeys(shown for each in found for shown in (FAMILIES.get(each.successor), each) if shown))
