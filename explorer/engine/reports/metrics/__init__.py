"""What monitoring would show of a run. docs/metrics.md describes it."""
