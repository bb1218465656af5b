from django.urls import include, path

from explorer.scenarios.api import api

urlpatterns = [
    path("", include("explorer.scenarios.urls")),
    path("", include("explorer.guides.urls")),
    path("api/v1/", api.urls),
    path("", include("explorer.scenarios.sharing")),
    path("", include("explorer.scenarios.fixes")),
    path("", include("explorer.scenarios.metrics")),
    path("", include("explorer.scenarios.questions.views")),
    path("", include("explorer.proposal.urls")),
]
