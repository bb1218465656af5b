"""Whether the site can take work."""

from explorer.service.health import healthz

__all__ = ["healthz"]
