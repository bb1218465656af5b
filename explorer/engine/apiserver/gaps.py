from explorer.engine.core.gaps import Gap

GAPS = (
    Gap("LimitRange", "spec", "LimitRanges are not applied.", changes_pods=True),
    Gap("ResourceQuota", "spec", "Quotas are not enforced."),
    Gap("Pod", "spec.runtimeClassName", "A RuntimeClass's overhead and node selector are not applied."),
    Gap("MutatingWebhookConfiguration", "webhooks", "Webhooks are not called.", changes_pods=True),
    Gap("ValidatingWebhookConfiguration", "webhooks", "Webhooks are not called."),
)
