"""The JSON API. Each module here with a `router` adds its routes under /api/v1."""

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI

from explorer.discovery import members
from explorer.service.refusals import refusal

api = NinjaAPI(
    title="podfate",
    version="1",
    description="What will Kubernetes do with these pods on these nodes, and why? Submit a scenario, then poll it.",
)


@api.exception_handler(Exception)
def refuse(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    return refusal(request, error)


for _router in members(__name__, "router"):
    api.add_router("", _router)
