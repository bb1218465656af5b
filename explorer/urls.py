from django.urls import include, path

from explorer import health
from explorer.scenarios.api import api

urlpatterns = [
    path("", include("explorer.scenarios.urls")),
    path("", include("explorer.guides.urls")),
    path("api/v1/", api.urls),
    path("healthz", health.healthz),
]
