"""From the user's text to documents and a Scenario."""
