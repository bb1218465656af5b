"""The JSON API."""

from typing import Annotated, Any

import msgspec
from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import NinjaAPI, Query, Schema, Status
from ninja.errors import HttpError

from explorer.engine import InputError
from explorer.engine.intake.sources import UNNAMED
from explorer.engine.result import KEYS
from explorer.scenarios import runs, storage
from explorer.scenarios.links import public_url
from explorer.scenarios.models import Run, Scenario
from explorer.scenarios.outcomes import outcome_of

api = NinjaAPI(title="podfate", version="1", docs_url=None)


class Accepted(Schema):
    id: str
    url: str


@api.exception_handler(RequestDataTooBig)
def too_big(request: HttpRequest, _: object) -> HttpResponse:
    detail = f"the body is larger than the limit of {settings.LIMITS.input_bytes:,} bytes"
    return api.create_response(request, {"detail": detail}, status=413)


@api.post("/scenarios", response={202: Accepted})
def create_scenario(request: HttpRequest) -> Status[Accepted]:
    """Queue a run. The body is the input's text, or multipart files."""
    if int(request.headers.get("Content-Length") or 0) > settings.LIMITS.input_bytes:
        raise RequestDataTooBig
    if request.content_type == "multipart/form-data":
        uploads = [upload for field in request.FILES for upload in request.FILES.getlist(field)]
        files = storage.named((upload.name or "", upload.read()) for upload in uploads)
    else:
        files = {UNNAMED: request.body}
    if not any(content.strip() for content in files.values()):
        raise HttpError(400, "the body is empty; send Kubernetes objects as YAML or JSON")
    scenario = storage.submit(files)
    return Status(202, Accepted(id=scenario.id, url=public_url(request, scenario.get_absolute_url())))


@api.get("/scenarios/{scenario_id}")
def get_scenario(
    request: HttpRequest, scenario_id: str, names: Annotated[str, Query(alias="keys")] = ""
) -> HttpResponse:
    """A run's status, with its `result` once it is done, or `detail` if it failed."""
    wanted = [key.strip() for key in names.split(",") if key.strip()]
    if unknown := [key for key in wanted if key not in KEYS]:
        raise HttpError(400, f"a Result has no key {unknown[0]!r}; its keys are {', '.join(KEYS)}")
    scenario = get_object_or_404(Scenario, id=scenario_id)
    run = runs.current(scenario)
    body: dict[str, Any] = {"id": scenario.id, "url": public_url(request, scenario.get_absolute_url())}
    body["status"] = run.status
    if run.status == Run.Status.DONE:
        body["result"] = outcome_of(run).to_dict(wanted or None)
    elif run.error:
        error = InputError(run.error.get("file"), run.error.get("line"), run.error["cause"])
        body |= {"detail": str(error), "error": run.error}
    return HttpResponse(msgspec.json.encode(body), content_type="application/json")
