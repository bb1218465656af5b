import subprocess

import redis

from tests import servers
from tests.build import RACE


def processes():
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True).stdout
    return {pid: parent for pid, parent, state in map(str.split, listing.splitlines()) if state[0] != "Z"}


def descendants(pid):
    children = [child for child, parent in processes().items() if parent == str(pid)]
    return children + [each for child in children for each in descendants(child)]


def test_ctrl_c_leaves_no_process_and_a_link_survives_the_restart(tmp_path):
    with servers.Site(tmp_path) as site:
        scenario_id = site.submit(RACE)
        assert site.ended(scenario_id)["status"] == "done"
        started = descendants(site.process.pid)
    assert len(started) >= 2
    servers.eventually(lambda: not processes().keys() & started, seconds=10)
    with servers.Site(tmp_path) as site:
        assert site.http.get("/healthz").status_code == 200
        assert "3m short" in site.http.get(f"/s/{scenario_id}").text


def test_a_task_runs_through_a_real_redis(tmp_path):
    with servers.redis(tmp_path) as url, servers.Site(tmp_path, REDIS_URL=url) as site:
        assert site.ended(site.submit(RACE))["result"]["verdict"]["status"] == "healed"
        assert redis.Redis.from_url(url).info("commandstats")["cmdstat_lpush"]["calls"] >= 1
