"""The index of troubleshooting pages, and each page with its example running in place."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from explorer.guides import examples
from explorer.guides.pages import page_for, pages
from explorer.scenarios.views import result_context


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    return render(request, "guides/index.html", {"pages": [(page, next(iter(page.codes))) for page in pages()]})


@require_safe
def explain(request: HttpRequest, code: str) -> HttpResponse:
    found = page_for(code)
    if found is None:
        raise Http404
    page, known = found
    example = page.codes[known]
    context = result_context(request, examples.stored(example)) if example else {}
    return render(request, "guides/page.html", context | {"page": page, "code": code if "*" in known else known})
