"""Small edits that might mend a finding, each tried by a rerun. A family is a module with `propose(situation)`."""
