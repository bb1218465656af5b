"""Everything that is read from the journal: state, findings, the verdict and the timeline."""
