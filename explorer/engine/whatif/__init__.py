"""Whatever changes a scenario, or runs it more than once."""
