"""One Solr node on 127.0.0.1, with its data and logs in a folder of its own."""

import contextlib
import http.client
import json
import os
import shutil
import sys
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from servers import distribution
from servers.process import ROOT, Process, announce, require_free, run

ZOOKEEPER_OFFSET = 1000  # of the embedded ZooKeeper's port from Solr's; Solr fixes it
BENCH_ROWS = 2_000_000


def load_collections(url: str, which: str, rows: int = BENCH_ROWS) -> None:
    """Creates those of the `small` or `bench` collections that are missing."""
    announce(f"Loading the {which} collections")
    run(sys.executable, "-u", ROOT / "t/acceptance/load.py", which, "--solr", url, "--rows", str(rows))


class Solr(Process):
    """A SolrCloud node that embeds ZooKeeper, unless it `joins` another node or is `user_managed`."""

    def __init__(
        self,
        folder: Path,
        port: int,
        *,
        heap: str = "512m",
        joins: "Solr | None" = None,
        user_managed: bool = False,
    ) -> None:
        super().__init__(folder)
        self.distribution = distribution.find()
        self.port = port
        self.address = f"127.0.0.1:{port}"
        self.url = f"http://{self.address}/solr"
        # ZooKeeper remembers nodes by port, and one version cannot read the next one's indexes.
        self.home = folder / f"home-{self.distribution.version}-{port}"
        self._heap = heap
        self._joins = joins
        self._user_managed = user_managed

    def start(self, port_advice: str = "run again") -> None:
        embeds_zookeeper = not self._joins and not self._user_managed
        require_free([self.port, self.port + ZOOKEEPER_OFFSET] if embeds_zookeeper else [self.port], port_advice)
        announce(f"Starting Solr {self.distribution.version} on port {self.port}")
        self.home.mkdir(parents=True, exist_ok=True)
        launcher = self.distribution.folder / "bin/solr"
        command = [str(launcher), "start", "-f", "--force", "-p", str(self.port), *self._mode()]
        self.spawn(command, self._environment())
        self.wait_until(self._is_ready, seconds=300, interval=0.5)

    def start_with(self, sets: list[str], port_advice: str = "run again", rows: int = BENCH_ROWS) -> None:
        """Leaves it running with the `small` or `bench` collections, keeping what an earlier run finished."""
        loaded = self.home / f"loaded-{'-'.join(sets)}"
        if not loaded.exists():
            self.stop()
            shutil.rmtree(self.home, ignore_errors=True)  # a load that was cut short would pass for whole
            self.start(port_advice)
            for which in sets:
                load_collections(self.url, which, rows)
            loaded.touch()
        elif not (self.pid and self._is_ready()):
            self.stop()
            self.start(port_advice)

    def create_core(self, name: str) -> None:
        """Adds a core with Solr's default configuration to a user-managed node."""
        shutil.copytree(self.distribution.folder / "server/solr/configsets/_default", self.home / name)
        self._get("admin/cores", action="CREATE", name=name, instanceDir=name)

    def _mode(self) -> list[str]:
        if self._joins:
            return ["-z", f"127.0.0.1:{self._joins.port + ZOOKEEPER_OFFSET}"]
        if self.distribution.major >= 10:
            return ["--user-managed"] if self._user_managed else []
        return [] if self._user_managed else ["-c"]

    def _environment(self) -> dict[str, str]:
        return self.distribution.environment | {
            "SOLR_HOME": str(self.home),
            "SOLR_LOGS_DIR": str(self.folder / "logs"),
            "SOLR_PID_DIR": str(self.folder),
            "SOLR_HEAP": self._heap,
            "SOLR_MODULES": "sql",
            "SOLR_HOST_ADVERTISE" if self.distribution.major >= 10 else "SOLR_HOST": "127.0.0.1",
            # Over HTTP/2, Solr 10.0's own /stream stalls on large exports from several shards of one node.
            "SOLR_OPTS": "-Dsolr.http1=true",
            "STOP_PORT": "-1",  # a signal stops it
        }

    def _get(self, path: str, **params: str) -> Any:
        with urllib.request.urlopen(f"{self.url}/{path}?{urllib.parse.urlencode(params)}", timeout=60) as reply:
            return json.load(reply)

    def _is_ready(self) -> bool:
        """Whether it answers, and every replica that it held before a restart is active again."""
        try:
            cores = self._get("admin/cores", action="STATUS", indexInfo="false")["status"]
            if self._user_managed:
                return True
            cluster = self._get("admin/collections", action="CLUSTERSTATUS")["cluster"]
        except (OSError, http.client.HTTPException):
            return False
        node = f"{self.address}_solr"
        return node in cluster["live_nodes"] and all(
            replica["state"] == "active" and replica["core"] in cores
            for collection in cluster["collections"].values()
            for shard in collection["shards"].values()
            for replica in shard["replicas"].values()
            if replica["node_name"] == node
        )


@contextlib.contextmanager
def own_bench_solr(rows: int = BENCH_ROWS) -> Iterator[str]:
    """The URL of a Solr with the small and the bench collections, which keeps its data between runs."""
    solr = Solr(ROOT / f"build/run/bench/solr-{rows}", int(os.environ.get("BENCH_SOLR_PORT", "16983")), heap="4g")
    try:
        solr.start_with(["small", "bench"], "choose another with `make bench BENCH_SOLR_PORT=...`", rows)
        yield solr.url
    finally:
        solr.stop()


def bench_solr() -> contextlib.AbstractContextManager[str]:
    """The same, unless SOLR_URL names one."""
    if not (url := os.environ.get("SOLR_URL")):
        return own_bench_solr()
    for which in ("small", "bench"):
        load_collections(url, which)
    return contextlib.nullcontext(url)
