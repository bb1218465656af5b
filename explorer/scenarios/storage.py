"""The one way by which users' text enters the database."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping
from itertools import count

from django.db import transaction

from explorer.engine import InputError
from explorer.engine.intake.redaction import redact
from explorer.engine.intake.sources import decode
from explorer.scenarios import runs
from explorer.scenarios.models import Blob, File, Scenario, new_id


def named(files: Iterable[tuple[str, str | bytes]]) -> dict[str, str | bytes]:
    """Files by name. Namesakes are numbered, so that none is lost."""
    found: dict[str, str | bytes] = {}
    for given, content in files:
        name = "".join(filter(str.isprintable, given))[:200] or "input"
        candidates = (name if number == 1 else f"{name} ({number})" for number in count(1))
        found[next(each for each in candidates if each not in found)] = content
    return found


def submit(
    files: Mapping[str, str | bytes], *, parent: Scenario | None = None, namespace: str = "", id: str | None = None
) -> Scenario:
    """Store an input, with its Secrets blanked, and queue its run."""
    texts, unreadable = {}, None
    for name, content in files.items():
        try:
            texts[name] = decode(name, content)
        except InputError as error:
            texts[name], unreadable = "", error  # what cannot be read cannot be blanked, so it is not kept
    blanked = {name: redact(text) for name, text in texts.items()}
    with transaction.atomic():
        scenario = Scenario.objects.create(
            id=id or new_id(), parent=parent, namespace=namespace, redacted=blanked != texts
        )
        File.objects.bulk_create(File(scenario=scenario, name=name, blob=_blob(text)) for name, text in blanked.items())
        runs.start(scenario, "simulate", error=unreadable)
    return scenario


def _blob(text: str) -> Blob:
    data = text.encode()
    fields = {"size": len(data), "compressed": lambda: zlib.compress(data, 1)}
    return Blob.objects.get_or_create(sha256=hashlib.sha256(data).hexdigest(), defaults=fields)[0]
