"""What the program in a container does: the Scenario's `apps`, or the default for its role."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from explorer.engine.core.scenario import App, Moment
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.probes import Answer
from explorer.engine.kube.times import SECOND


class Behaviour(NamedTuple):
    timeline: tuple[Moment, ...] = ()  # in order of time
    exit: tuple[int, int] | None = None  # how long after each start, and with what code
    shutdown: int = 0
    exit_reason: str = "Error"
    kept: bool = False  # it repeats a failure that the input recorded
    outputs: tuple[tuple[str, str], ...] = ()  # the recorded event of each probe that fails

    def answers(self, kind: str) -> tuple[Answer, ...]:
        """What one kind of probe is told. The first is at 0, and each differs from the one before."""
        answers = [Answer()]
        for moment in self.timeline:
            last = answers[-1]
            healthy = next(each for each in (getattr(moment, kind), moment.healthy, last.healthy) if each is not None)
            latency = last.latency if moment.latency is None else int(moment.latency)
            if last.after == moment.after:
                answers.pop()
            if not answers or (answers[-1].healthy, answers[-1].latency) != (healthy, latency):
                answers.append(Answer(int(moment.after), healthy, latency))
        return tuple(answers)


_SERVES, _COMPLETES = Behaviour(), Behaviour(exit=(SECOND, 0))


def behaviour_of(apps: list[App], pod: Pod, container: str, role: str, kept: Behaviour | None = None) -> Behaviour:
    completes = role == "init" or (role == "main" and pod.owner is not None and pod.owner.kind == "Job")
    default = kept or (_COMPLETES if completes else _SERVES)
    app = app_for(apps, pod.key, container) if apps else None
    if app is None:
        return default
    if app.timeline is None:
        return default._replace(shutdown=int(app.shutdown))
    timeline = tuple(sorted(app.timeline, key=lambda moment: moment.after))
    ending = next(((int(each.after), each.exit) for each in timeline if each.exit is not None), None)
    return Behaviour(timeline, ending, int(app.shutdown))


def app_for(apps: list[App], key: str, container: str) -> App | None:
    """The last entry that matches the container of the pod NAMESPACE/NAME."""
    name = key.partition("/")[2]
    for app in reversed(apps):
        if app.container in (None, container) and fnmatchcase(key if "/" in app.pods else name, app.pods):
            return app
    return None
