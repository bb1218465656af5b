"""Input that cannot be simulated, as distinct from a request that Kubernetes would refuse, and from our own bugs."""


class InputError(Exception):
    """The input is broken, empty, unrecognised or past a limit."""

    def __init__(self, file: str | None, line: int | None, cause: str) -> None:
        super().__init__(file, line, cause)
        self.file, self.line, self.cause = file, line, cause

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {self.cause}" if place else self.cause
