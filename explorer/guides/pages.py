"""Reads the pages. docs/guides.md describes their format. Nothing here needs Django."""

import os
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import msgspec
import yaml

from explorer.engine import InputError

FOLDER = Path(__file__).parent / "content"
HOME = FOLDER / "outof" / "static-pod-race.yaml"
SETTING = "PODFATE_GUIDES_DIR"

_ARGUMENTS = {"run": 1, "message": 1, "fix": 2, "node": 4, "fact": 3}
DIRECTIVE = re.compile(rf"\{{\{{ *({'|'.join(_ARGUMENTS)}) +([^{{}}\n]*?) *\}}\}}")
_FRONT_MATTER = re.compile(r"---\n(.*?\n)---\n", re.DOTALL)


class Matter(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    summary: str
    codes: list[str] = []  # or globs of codes; a topic has none
    examples: dict[str, str] = {}  # the file that `example` stands for under a code; otherwise failing.yaml
    simulated: bool = True
    gallery: str = ""  # the file to show on the home page


@dataclass(frozen=True)
class Page:
    folder: Path
    matter: Matter
    body: str

    @property
    def slug(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        """What follows /explain/."""
        return next((code for code in self.matter.codes if "*" not in code), self.slug)

    def file(self, name: str, code: str = "") -> Path:
        if name == "example":
            examples = self.matter.examples
            name = examples.get(code) or next(iter(examples.values()), "failing.yaml")
        return self.folder / name

    def explains(self, code: str) -> bool:
        return any(fnmatchcase(code.lower(), known.lower()) for known in self.matter.codes)


def read_page(path: Path) -> Page:
    text = path.read_text(encoding="utf-8-sig")
    front = _FRONT_MATTER.match(text)
    if front is None:
        raise InputError(str(path), 1, "a page starts with front matter between two lines of ---")
    try:
        page = Page(path.parent, msgspec.convert(yaml.safe_load(front[1]), Matter), text[front.end() :])
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise InputError(str(path), 2, f"the front matter is wrong: {' '.join(str(error).split())}") from None
    named = [(1, name) for name in (*page.matter.examples.values(), page.matter.gallery) if name]
    for found in DIRECTIVE.finditer(text):
        line, arguments = text.count("\n", 0, found.start()) + 1, found[2].split()
        if len(arguments) != _ARGUMENTS[found[1]]:
            raise InputError(str(path), line, f"`{found[1]}` takes {_ARGUMENTS[found[1]]} arguments")
        named += [(line, name) for name in arguments[: 2 if found[1] == "fix" else 1]]
    for line, name in named:
        if page.file(name).parent != page.folder or not page.file(name).is_file():
            raise InputError(str(path), line, f"there is no file {page.file(name).name} beside the page")
    return page


def read_folder(folder: Path) -> list[Page]:
    paths = [folder / "index.md"] if (folder / "index.md").is_file() else sorted(folder.glob("*/index.md"))
    if not paths:
        raise InputError(str(folder), None, "there is no page here: each is a folder with an index.md")
    return [read_page(path) for path in paths]


@cache
def _pages(team_folder: str) -> list[Page]:
    own = read_folder(Path(team_folder).resolve()) if team_folder else []
    return own + [page for page in read_folder(FOLDER) if page.slug not in {each.slug for each in own}]


def pages() -> list[Page]:
    """A team's own come first, so they can take the place of ours."""
    return _pages(os.environ.get(SETTING, ""))


def page_for(name: str) -> tuple[Page, str] | None:
    """The page of a code, in any letter case, or of a slug; and the code as Kubernetes spells it."""
    for page in pages():
        if page.slug.lower() == name.lower() or page.explains(name):
            spelt = (code for code in page.matter.codes if code.lower() == name.lower())
            return page, next(spelt, name if page.explains(name) and page.slug != name.lower() else page.name)
    return None
