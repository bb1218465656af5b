"""Finds the failures that the input itself reports, in objects and in any text around them."""

from explorer.engine.intake.paste.objects import observe
from explorer.engine.intake.paste.text import read_paste

__all__ = ["observe", "read_paste"]
