"""Measures what a large query costs the other users of one nginx worker.

`make bench-responsiveness` runs it. Each query gets a new nginx with a single worker, and its line
says how far the worker's resident memory rose, and how long a static file took meanwhile.
"""

import http.client
import multiprocessing
import re
import statistics
import sys
import tempfile
import time
import urllib.parse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from servers.nginx import Nginx
from servers.process import SetupError, command_line, free_port
from servers.solr import bench_solr

MAX_GROWTH_MB = 10
MAX_P99_MS = 10
PROBE_PAUSE_S = 0.002

CONFIGURATION = """
worker_processes 1;
error_log error.log warn;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
    upstream solr {{ server {solr}; solrstream_balancer; keepalive 16; }}
    server {{
        listen 127.0.0.1:{port};
        keepalive_requests 1000000;
        location = /static.txt {{ root .; }}
        location = /stream {{ solrstream /_solr/; solrstream_collections sales; solrstream_max_memory 2g; }}
        location /_solr/ {{ internal; proxy_pass http://solr/solr/; }}
    }}
}}
"""


def export(query: str) -> str:
    return f'export(sales, q="{query}", fl="id,item_id,customer,country,quantity,amount,ts", sort="id asc")'


@dataclass
class Load:
    name: str
    expression: str
    bytes_per_second: float | None  # how fast the client reads; None for as fast as it can
    streams: bool  # whether its memory must stay flat


LOADS = [
    Load("export of 200,000, slow client", export("id:[* TO s00199999]"), 15e6, streams=True),
    Load("export of all, slow client", export("*:*"), 15e6, streams=True),
    Load("sort of all", f'sort({export("*:*")}, by="amount desc, customer asc")', None, streams=False),
]


def read_rows(port: int, load: Load) -> int:
    """Runs the query, and returns how many rows came."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
    # Unoptimized, so that no rule hands the work to the shards.
    connection.request("GET", "/stream?" + urllib.parse.urlencode({"expr": load.expression, "optimize": "false"}))
    reply = connection.getresponse()
    objects, tail = 0, b""
    while piece := reply.read(65536):
        objects += piece.count(b"{")
        tail = (tail + piece[-1000:])[-1000:]
        if load.bytes_per_second:
            time.sleep(len(piece) / load.bytes_per_second)
    if b'"EOF":true' not in tail or b"EXCEPTION" in tail:
        raise SetupError(f"{load.name} failed: {tail.decode(errors='replace')}")
    return objects - 3  # the two that wrap the rows, and the EOF tuple


def resident_mb(pid: int) -> float:
    found = re.search(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def time_static_file(connection: http.client.HTTPConnection) -> float:
    start = time.perf_counter()
    connection.request("GET", "/static.txt")
    reply = connection.getresponse()
    reply.read()
    if reply.status != 200:
        raise SetupError(f"the static file got status {reply.status}")
    return (time.perf_counter() - start) * 1000


def measure(nginx: Nginx, port: int, load: Load) -> bool:
    """Prints one line, and returns whether the targets were met."""
    probe = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    time_static_file(probe)
    worker = nginx.worker_pids()[0]
    before = peak = resident_mb(worker)
    latencies = []

    # A process, not a thread: the probe must not wait for Python's lock.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as client:
        reading = client.submit(read_rows, port, load)
        while not reading.done():
            latencies.append(time_static_file(probe))
            peak = max(peak, resident_mb(worker))
            time.sleep(PROBE_PAUSE_S)
    probe.close()

    rows, growth = reading.result(), peak - before
    p99 = statistics.quantiles(latencies, n=100, method="inclusive")[-1]
    met = p99 <= MAX_P99_MS and (growth < MAX_GROWTH_MB or not load.streams)
    print(
        f"{load.name:32}{rows:>10,}{growth:>10.1f}{len(latencies):>8}{statistics.median(latencies):>11.2f}"
        f"{p99:>8.2f}{max(latencies):>8.2f}  {'ok' if met else 'MISSED'}"
    )
    return met


def measure_in_new_worker(solr: str, load: Load) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        nginx = Nginx(Path(folder))
        nginx.configure(CONFIGURATION.format(solr=solr, port=port))
        (nginx.folder / "static.txt").write_text("static\n" * 100)
        nginx.start()
        try:
            return measure(nginx, port, load)
        finally:
            nginx.stop()


def main() -> None:
    with bench_solr() as url:
        print(f"Targets: an export adds under {MAX_GROWTH_MB} MB; the static file's p99 is at most {MAX_P99_MS} ms.")
        print(f"{'query':32}{'rows':>10}{'RSS +MB':>10}{'probes':>8}{'median ms':>11}{'p99':>8}{'worst':>8}")
        results = [measure_in_new_worker(urllib.parse.urlsplit(url).netloc, load) for load in LOADS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    with command_line():
        main()
