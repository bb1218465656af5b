"""The editor's form. Submitting it forks the scenario on screen."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, push_url

from explorer.guides import examples
from explorer.scenarios import runs, storage
from explorer.scenarios.models import Scenario
from explorer.scenarios.starter_nodes import with_starter_nodes

LARGEST_EDITABLE = 512 * 1024

EXPORT_COMMAND = (
    "kubectl get -A -o json nodes,pods,deployments,replicasets,replicationcontrollers,statefulsets,daemonsets,"
    "jobs,cronjobs,namespaces,services,poddisruptionbudgets,resourcequotas,limitranges,priorityclasses,"
    "runtimeclasses,storageclasses,persistentvolumes,persistentvolumeclaims,csinodes,horizontalpodautoscalers,"
    "mutatingwebhookconfigurations,validatingwebhookconfigurations,events > cluster.json"
)


def editor_context(scenario: Scenario) -> dict[str, Any]:
    """A file too large for the editor stays attached, and is not sent to the browser."""
    files = [
        {"name": name, "size": len(text), "text": text if len(text) <= LARGEST_EDITABLE else None}
        for name, text in scenario.texts.items()
    ]
    return {"files": files, "export_command": EXPORT_COMMAND}


@require_POST
def fork(request: HttpRequest) -> HttpResponse:
    if int(request.headers.get("Content-Length") or 0) > settings.LIMITS.input_bytes:
        limit = f"The files are larger than the limit of {settings.LIMITS.input_bytes:,} bytes."
        return HttpResponse(limit, status=413, content_type="text/plain")
    form, parent = request.POST, Scenario.objects.filter(id=request.POST.get("parent")).first()
    before = parent.texts if parent else {}
    # A browser sends a textarea's line ends as CRLF.
    typed = {
        name: text.replace("\r\n", "\n") for name, text in zip(form.getlist("name"), form.getlist("text"), strict=False)
    }
    kept = {name: before[name] for name in form.getlist("attached") if name in before}
    files = storage.named((kept | typed).items())
    uploads = storage.named((upload.name or "", upload.read()) for upload in request.FILES.getlist("files"))
    if uploads:
        untouched_example = parent and parent.id == examples.id_of(examples.HOME) and files == before
        files = ({} if untouched_example else {name: text for name, text in files.items() if text.strip()}) | uploads
    if "add_nodes" in form:
        files = with_starter_nodes(files)
    scenario = storage.submit(files or {"input.yaml": ""}, parent=parent, namespace=form.get("namespace", "")[:253])

    url = f"{reverse('scenario', args=[scenario.id])}?edit"
    if "HX-Request" not in request.headers:
        return redirect(url)
    if uploads or "add_nodes" in form:
        return HttpResponseClientRedirect(url)  # the editor's files have changed too
    context = {"scenario": scenario, "run": runs.current(scenario), "just_queued": True}
    return push_url(render(request, "scenarios/result.html", context), url)
