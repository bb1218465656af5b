"""What both directions of Capacity answer."""

from explorer.engine.whatif.questions.model import Answer, Part, Row, Table
from explorer.engine.whatif.questions.resilience import row
from explorer.engine.whatif.questions.survey import Check


class Limit(Part):
    """What keeps one more replica off a node."""

    node: str
    added: int  # replicas that it took
    reasons: list[str]
    details: list[str]


class CapacityAnswer(Answer, kw_only=True):
    confirmed: bool = False  # by a run on each side of the number; otherwise the number is only a bound
    confirmations: list[Check] = []

    of: str | None = None
    replicas: int | None = None
    fits: int | None = None  # further replicas that run
    fits_without_displacing: int | None = None  # lower, where they preempt other pods
    runs_out: dict[str, int] = {}  # each reason, to the number of nodes that give it
    limits: list[Limit] = []

    preset: str | None = None
    nodes: int | None = None  # the fewest that run everything
    nodes_for_the_rest: int | None = None  # where no number does

    def tables(self) -> list[Table]:
        runs = Table("The runs that confirm it", ["Run", "All run", "What happens"], list(map(row, self.confirmations)))
        rows = [
            Row([each.node, f"{each.added:,}", ", ".join(each.reasons), "; ".join(each.details)])
            for each in self.limits
        ]
        limits = Table("What runs out first", ["Node", "Takes", "Then", "Why"], rows)
        return [table for table in (runs, limits) if table.rows]
