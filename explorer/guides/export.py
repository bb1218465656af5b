"""Pages as files for Hugo or MkDocs: Markdown with front matter, SVG pictures, and the scenarios."""

import difflib
import re
from importlib.metadata import version
from pathlib import Path

import yaml

from explorer.guides.blocks import Fixed, Ran, blocks, simulated
from explorer.guides.markdown import escaped, page_markdown
from explorer.guides.pages import Page

GENERATORS = ("hugo", "mkdocs")
PAGE_LINK = re.compile(r"\[([^\]]+)\]\(\.\./([\w-]+)/\)")


def _with_front_matter(matter: dict[str, object], body: str) -> str:
    matter["generator"] = f"podfate {version('podfate')}"
    return f"---\n{yaml.safe_dump(matter, sort_keys=False, allow_unicode=True, width=2**20)}---\n\n{body}"


def _link(slug: str, generator: str) -> str:
    return f"{slug}/index.md" if generator == "mkdocs" else f"{slug.lower()}/"


def export(pages: list[Page], generator: str, *, index: bool) -> dict[str, str]:
    """Each file's text by its path. A link to a page that is not exported becomes plain text."""
    files: dict[str, str] = {}
    for page in pages:
        files |= _page_files(page, generator, {each.slug for each in pages})
    if index:
        entries = (
            f"- [{escaped(heading(page))}]({_link(page.slug, generator)}): {escaped(page.matter.summary)}\n"
            for page in pages
        )
        name = "_index.md" if generator == "hugo" else "index.md"
        files[name] = _with_front_matter({"title": "Troubleshooting pods"}, "".join(entries))
    return files


def heading(page: Page, code: str = "") -> str:
    return f"{code or page.name}: {page.matter.title}" if page.matter.codes else page.matter.title


def _page_files(page: Page, generator: str, exported: set[str]) -> dict[str, str]:
    files: dict[str, str] = {}

    def picture(stem: str, alternative: str, svg: str) -> str:
        files[f"{stem}.svg"] = svg
        return f"![{escaped(alternative)}]({stem}.svg)"

    def link(found: re.Match[str]) -> str:
        return f"[{found[1]}](../{_link(found[2], generator)})" if found[2] in exported else found[1]

    found = blocks(page, "", simulated)
    runs = [block for block in found if isinstance(block, Ran | Fixed)]
    files |= {block.path.name: block.path.read_text(encoding="utf-8-sig") for block in runs}
    matter: dict[str, object] = {"title": heading(page), "description": page.matter.summary}
    matter["kubernetes"] = sorted({block.overview.version for block in runs})
    body = f"{escaped(page.matter.summary)}\n\n{PAGE_LINK.sub(link, page_markdown(found, picture))}"
    files["index.md"] = _with_front_matter(matter, body)
    return {f"{page.slug}/{name}": text for name, text in sorted(files.items())}


def _leftovers(folder: Path, files: dict[str, str]) -> list[Path]:
    """Pictures of ours that an earlier export wrote and this one does not."""
    folders = {(folder / name).parent for name in files if "/" in name}
    ours = (path for each in sorted(folders) for path in sorted(each.glob("*.svg")))
    return [
        path
        for path in ours
        if re.fullmatch(r"(figure|timeline|node)[\d-]+", path.stem) and path.relative_to(folder).as_posix() not in files
    ]


def write(folder: Path, files: dict[str, str]) -> None:
    for path in _leftovers(folder, files):
        path.unlink()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def staleness(folder: Path, files: dict[str, str]) -> list[str]:
    """The lines of a diff from the published copy to today's export."""
    wanted = files | {path.relative_to(folder).as_posix(): "" for path in _leftovers(folder, files)}
    lines: list[str] = []
    for name, text in wanted.items():
        published = (folder / name).read_text(encoding="utf-8", errors="replace") if (folder / name).is_file() else ""
        lines += difflib.unified_diff(published.splitlines(), text.splitlines(), f"a/{name}", f"b/{name}", lineterm="")
    return lines
