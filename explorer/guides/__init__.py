"""Troubleshooting pages. Each is a folder in content/: an index.md, with its scenarios beside it."""
