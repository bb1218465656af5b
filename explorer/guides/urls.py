from django.urls import path

from explorer.guides import views

urlpatterns = [
    path("explain/", views.index, name="guides"),
    path("explain/<path:code>", views.explain, name="explain"),
]
