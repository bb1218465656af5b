from explorer.engine.core.gaps import Gap

GAPS = (
    *(
        Gap("Pod", f"spec.containers.*.{probe}", "Probes are not run: a container is ready once it starts.")
        for probe in ("startupProbe", "readinessProbe", "livenessProbe")
    ),
    Gap("Pod", "spec.containers.*.lifecycle", "Lifecycle hooks are not run."),
    Gap("Pod", "spec.readinessGates", "Readiness gates are not checked."),
    Gap("Pod", "spec.activeDeadlineSeconds", "The deadline is not enforced."),
)
