from explorer.engine.kube.versions import Switch

TAINT_NAMED_IN_REASON = Switch(through=33)
CLAIMS_POST_FILTER_SPEAKS = Switch(since=34, through=36)
SIDECAR_HOST_PORTS = Switch(since=34)
PREEMPTION_SKIPS_SMALL_NODES = Switch(since=34)
BALANCE_SKIPS_EMPTY_PODS = Switch(since=33)
BALANCE_SCORES_THE_CHANGE = Switch(since=36)
