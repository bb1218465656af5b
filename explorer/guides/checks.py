"""Holds a page to its scenarios: each failing example fails, and each fixed one does not."""

from collections.abc import Iterator

from explorer.engine import InputError
from explorer.guides.blocks import Fixed, Ran, blocks, simulated
from explorer.guides.export import PAGE_LINK
from explorer.guides.pages import Page, pages


def problems(page: Page, neighbours: list[Page]) -> Iterator[str]:
    index = page.folder / "index.md"
    slugs = {each.slug for each in (*neighbours, *pages())}
    yield from (f"{index}: there is no page {slug}" for _, slug in PAGE_LINK.findall(page.body) if slug not in slugs)
    try:
        found = [block for code in page.matter.examples or [""] for block in blocks(page, code, simulated)]
    except InputError as error:
        yield str(error)
        return
    for path in dict.fromkeys(block.path for block in found if isinstance(block, Ran)):
        outcome = simulated(path)
        codes = {finding.code for finding in outcome.findings}
        expected = {each.code for each in outcome.history.scenario.expect}
        yield from (f"{path}: it expects {code}, which does not happen" for code in sorted(expected - codes))
        if page.matter.codes and not any(map(page.explains, codes)):
            yield f"{path}: it does not fail with {page.name}"
        elif not expected and any(each.simulated and each.resolved_at is None for each in outcome.findings):
            yield f"{path}: it fails, and its Scenario has no `expect`"
    for path in dict.fromkeys(block.path for block in found if isinstance(block, Fixed)):
        left = {each.code for each in simulated(path).findings if each.resolved_at is None or page.explains(each.code)}
        yield from (f"{path}: it is shown as fixed, and still has {code}" for code in sorted(left))
