from explorer.engine.core.gaps import Gap

GAPS = (
    Gap("CronJob", "spec", "CronJobs make no Jobs.", changes_pods=True),
    Gap("ReplicationController", "spec", "ReplicationControllers make no pods.", changes_pods=True),
    Gap("HorizontalPodAutoscaler", "spec", "Autoscalers do not change the number of replicas.", changes_pods=True),
    Gap("StatefulSet", "spec.volumeClaimTemplates", "Claims are not made or bound."),
    Gap("Job", "spec.activeDeadlineSeconds", "A Job's deadline is not enforced."),
    Gap("Job", "spec.suspend", "A suspended Job runs."),
    Gap("Deployment", "spec.paused", "A paused Deployment runs."),
)
