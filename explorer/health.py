"""Whether the site can take work."""

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from explorer.scenarios.models import Run


def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Run.objects.exists()
    except DatabaseError:
        return HttpResponse("the database is not ready\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")
