"""Runs the real kube-scheduler, and reads its attempts from its log."""

import json
import re

from tools.control_plane import ControlPlane, Json, Program

_ATTEMPT = re.compile(r'"Attempting to schedule pod".* pod="([^"]+)"')
_SCORE = re.compile(r'"Plugin scored node for pod".* pod="([^"]+)" plugin="(\w+)" node="([^"]+)" score=(-?\d+)')
# A pod whose volumes wait for a provisioner is never bound here, so its node is read from the step before.
_CHOSEN = re.compile(r'"(?:Successfully bound pod to node|AssumePodVolumes)".* pod="([^"]+)" node="([^"]+)"')


def start(plane: ControlPlane, given: Json, *flags: str) -> Program:
    """With the input's KubeSchedulerConfiguration, and no limit on its rate of requests."""
    config = {key: value for key, value in given.items() if key not in ("metadata", "extenders")} | {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(plane.kubeconfig), "qps": 100_000, "burst": 100_000},
        "leaderElection": {"leaderElect": False},
    }
    file = plane.folder / "scheduler.json"
    file.write_text(json.dumps(config))
    return plane.start("kube-scheduler", f"--config={file}", "--secure-port=0", *flags)


class RealScheduler:
    def __init__(self, plane: ControlPlane, config: Json) -> None:
        self.program = start(plane, config, "-v=3", "--vmodule=schedule_one=10,binder=4")
        self.attempts: list[Json] = []  # as in a Result's `scheduling`
        self.synced = False

    def read(self) -> list[Json]:
        """Catch up with the log, and return all attempts."""
        for line in self.program.new_lines():
            self.synced |= "Handlers synced" in line
            if found := _ATTEMPT.search(line):
                self.attempts.append({"pod": found[1], "node": None, "scores": {}})
            elif found := _SCORE.search(line) or _CHOSEN.search(line):
                attempt = next(each for each in reversed(self.attempts) if each["pod"] == found[1])
                if found.re is _CHOSEN:
                    attempt["node"] = found[2]
                else:
                    attempt["scores"].setdefault(found[3], {})[found[2]] = int(found[4])
        return self.attempts
