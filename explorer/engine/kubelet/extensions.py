"""The extensions that a kubelet runs."""

from typing import TYPE_CHECKING

from explorer.engine.kubelet.extension import Extension

if TYPE_CHECKING:
    from explorer.engine.kubelet.kubelet import Kubelet


def extensions_for(kubelet: "Kubelet") -> list[Extension]:
    return []
