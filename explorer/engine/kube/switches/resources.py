from explorer.engine.kube.versions import Switch

GUARANTEED_CPU_RESIZE_FEATURE = Switch(since=35, through=35)
