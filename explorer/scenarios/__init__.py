"""The site's core: stored scenarios, their runs, the scenario page and the JSON API."""
