"""Adds the YAML that a finding offers."""

from django.http import QueryDict

from explorer.engine.intake.edits import Files, append_documents
from explorer.engine.whatif.draft import Draft
from explorer.scenarios.actions import Action


def apply(draft: Draft, form: QueryDict) -> Files:
    return append_documents(draft.files, form.get("yaml", "").replace("\r\n", "\n"))


ACTION = Action("append", apply)
