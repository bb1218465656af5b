"""The journal's record types, one module for each writer. They carry numbers, so no report parses a message."""
