"""Ways in which a form changes the input. Each module here has an `ACTION`; `{% edit NAME %}` asks for it."""

from collections.abc import Callable
from dataclasses import dataclass

from django.http import QueryDict

from explorer.discovery import members
from explorer.engine.intake.edits import Files
from explorer.engine.whatif.draft import Draft


@dataclass(frozen=True)
class Action:
    name: str
    apply: Callable[[Draft, QueryDict], Files]  # a ValueError's text is shown to the user


def apply(name: str, draft: Draft, form: QueryDict) -> Files:
    actions: tuple[Action, ...] = members(__name__, "ACTION")
    for action in actions:
        if action.name == name:
            return action.apply(draft, form)
    raise ValueError(f"There is no action {name!r}.")
