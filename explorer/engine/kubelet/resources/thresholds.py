"""The settings of memory eviction, from a KubeletConfiguration."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from explorer.engine.kube.objects import dig
from explorer.engine.kube.quantity import amount, canonical, parse
from explorer.engine.kube.times import MINUTE, parse_duration

if TYPE_CHECKING:
    from explorer.engine.kubelet.kubelet import Kubelet

SIGNAL, _DEFAULT = "memory.available", "100Mi"


class Thresholds(NamedTuple):
    hard: int  # 0 if there is none
    text: str  # the same, as the eviction's message prints it
    reclaim: int
    transition: int


def _bytes(value: object, capacity: int) -> int:
    if not str(value).endswith("%"):
        return max(amount("memory", value), 0)
    percent = float(str(value)[:-1])
    if not 0 <= percent <= 100:
        raise ValueError("a percentage lies between 0 and 100")
    return int(capacity * (percent % 100) / 100)  # 100% turns a threshold off


def thresholds(kubelet: "Kubelet", capacity: int) -> Thresholds:
    config = kubelet.settings.config

    def setting(path: tuple[str, ...], read: Callable[[object], int], default: object) -> object:
        value = dig(config, *path)
        try:
            read(default if value is None else value)
        except ValueError as error:
            message = f"A kubelet would not start with {'.'.join(path)}: {value} ({error}). The default is used."
            kubelet.cluster.notice(message, level="warning")
            return default
        return default if value is None else value

    def size(value: object) -> int:
        return _bytes(value, capacity)

    defaulted = config.get("evictionHard") is None or config.get("mergeDefaultEvictionSettings")
    hard = setting(("evictionHard", SIGNAL), size, _DEFAULT if defaulted else 0)
    text = canonical(size(hard) * 1000, "BinarySI") if str(hard).endswith("%") else parse(hard).text
    reclaim = size(setting(("evictionMinimumReclaim", SIGNAL), size, 0))
    transition = parse_duration(setting(("evictionPressureTransitionPeriod",), parse_duration, "0s"))
    return Thresholds(size(hard), text, reclaim, transition or 5 * MINUTE)
