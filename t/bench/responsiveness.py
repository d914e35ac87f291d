"""Measures what a large query costs the other users of one nginx worker.

`make bench-responsiveness` runs it. Each row says how far the worker's resident memory rose, and how long a static
file took meanwhile.
"""

import http.client
import multiprocessing
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from lone_worker import Worker, export_sales, lone_worker
from servers.process import SetupError, command_line
from servers.solr import bench_solr

MAX_GROWTH_MB = 10
MAX_P99_MS = 10
PROBE_PAUSE_S = 0.002


@dataclass
class Load:
    name: str
    expression: str
    bytes_per_second: float | None  # how fast the client reads; None for as fast as it can
    streams: bool  # whether its memory must stay flat


LOADS = [
    Load("export, slow client", export_sales("id:[* TO s00199999]"), 15e6, streams=True),
    Load("export, slow client", export_sales(), 15e6, streams=True),
    Load("sort", f'sort({export_sales()}, by="amount desc, customer asc")', None, streams=False),
]


def time_static_file(connection: http.client.HTTPConnection) -> float:
    start = time.perf_counter()
    connection.request("GET", "/static.txt")
    reply = connection.getresponse()
    reply.read()
    if reply.status != 200:
        raise SetupError(f"the static file got status {reply.status}")
    return (time.perf_counter() - start) * 1000


def measure(worker: Worker, load: Load) -> bool:
    """Prints one row, and returns whether the targets were met."""
    probe = http.client.HTTPConnection("127.0.0.1", worker.port, timeout=60)
    time_static_file(probe)
    before = worker.megabytes()
    latencies = []

    # A process, not a thread: the probe must not wait for Python's lock.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as client:
        reading = client.submit(worker.count_rows, load.expression, load.bytes_per_second)
        while not reading.done():
            latencies.append(time_static_file(probe))
            time.sleep(PROBE_PAUSE_S)
    probe.close()

    rows, growth = reading.result(), worker.megabytes("VmHWM") - before
    p99 = statistics.quantiles(latencies, n=100, method="inclusive")[-1]
    met = p99 <= MAX_P99_MS and (growth < MAX_GROWTH_MB or not load.streams)
    print(
        f"| {load.name} | {rows:,} | {growth:.1f} | {statistics.median(latencies):.2f} | {p99:.2f} "
        f"| {max(latencies):.2f}{'' if met else ', short'} |"
    )
    return met


def main() -> None:
    short = 0
    with bench_solr() as url:
        print("| query | rows | MB added | static file: median ms | 99th percentile | worst |")
        print("| --- |" + " ---: |" * 5)
        for load in LOADS:
            with lone_worker(url, memory="2g") as worker:
                short += not measure(worker, load)
    sys.exit(1 if short else 0)


if __name__ == "__main__":
    with command_line():
        main()
