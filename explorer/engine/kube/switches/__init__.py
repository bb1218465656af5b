"""The table of behaviours that differ by release without a gate, one module for each component."""
