"""Feature gates by release (test/compatibility_lifecycle/reference/versioned_feature_list.yaml).

One word for each release, oldest first: `a` alpha and off, `b` beta and off, `B` beta and on, `GA` on,
`on` or `off` for a deprecated or removed gate, and `-` where the feature does not exist.
"""

OLDEST, NEWEST = 32, 37

_STAGES = {
    "ChangeContainerStatusOnKubeletRestart": "on on on off off off",
    "ContainerRestartRules": "- - a B B B",
    "DRANodeAllocatableResources": "- - - - a a",
    "DRAOptionalNodeOperations": "- - - - - a",
    "DisableCPUQuotaWithExclusiveCPUs": "- B B B on on",
    "DynamicResourceAllocation": "b b GA GA GA GA",
    "ExecProbeTimeout": "GA GA GA GA GA GA",
    "ExtendWebSocketsToKubelet": "- - - - B B",
    "GRPCContainerProbeTLS": "- - - - - a",
    "GenericWorkload": "- - - a a b",
    "H2CContainerProbe": "- - - - - a",
    "InPlacePodLevelResourcesVerticalScaling": "- - - a B B",
    "InPlacePodVerticalScaling": "a B B GA GA GA",
    "InPlacePodVerticalScalingExclusiveCPUs": "a a a a a a",
    "InPlacePodVerticalScalingExclusiveMemory": "- - a a a a",
    "InPlacePodVerticalScalingInitContainers": "- - - - B GA",
    "InPlacePodVerticalScalingMemoryBackedVolumes": "- - - - - a",
    "InPlacePodVerticalScalingSchedulerPreemption": "- - - - - a",
    "KubeletCrashLoopBackOffMax": "a a a B B B",
    "MatchLabelKeysInPodAffinity": "B GA GA GA GA GA",
    "MatchLabelKeysInPodTopologySpread": "B B B B B B",
    "MaxUnavailableStatefulSet": "a a a b b B",
    "MemoryQoS": "a a a a a B",
    "NodeDeclaredFeatures": "- - - a B GA",
    "NodeInclusionPolicyInPodTopologySpread": "B GA GA GA GA GA",
    "NodeSwap": "B B GA GA GA GA",
    "NominatedNodeNameForExpectation": "- - a B B B",
    "PodLevelResourceManagers": "- - - - a b",
    "PodLevelResources": "a a B B B B",
    "PodLevelResourcesFixDefaulting": "- - - - - B",
    "PodLevelResourcesFixKubeletQOSClass": "- - - - - B",
    "PodObservedGenerationTracking": "- a B GA GA GA",
    "PodTopologyLabelsAdmission": "- a a B B B",
    "ReduceDefaultCrashLoopBackOffDecay": "- a a a a a",
    "RestartAllContainersOnContainerExits": "- - - a B B",
    "SchedulerAsyncPreemption": "a B B B B B",
    "SchedulerQueueingHints": "B B on on on on",
    "SidecarContainers": "B GA GA GA GA GA",
    "StorageCapacityScoring": "- a a a a B",
    "SupplementalGroupsPolicy": "a B B GA GA GA",
    "TaintTolerationComparisonOperators": "- - - a a a",
    "UserNamespacesHostNetworkSupport": "- - - a a a",
    "UserNamespacesSupport": "b B B B GA GA",
    "VolumeBindMountOptions": "- - - - - a",
}
STAGES = {name: dict(enumerate(stages.split(), OLDEST)) for name, stages in _STAGES.items()}
ON_BY_DEFAULT = ("B", "GA", "on")

# Gates of proposals that never shipped. They are off by default, and can be turned on in any release.
PROPOSED = ("SubSecondProbes",)

# The first release in which a gate can no longer be turned off.
LOCKED_FROM = {
    "DisableCPUQuotaWithExclusiveCPUs": 37,
    "DynamicResourceAllocation": 35,
    "ExecProbeTimeout": 35,
    "InPlacePodVerticalScaling": 35,
    "InPlacePodVerticalScalingInitContainers": 37,
    "NodeDeclaredFeatures": 37,
    "SidecarContainers": 33,
}
