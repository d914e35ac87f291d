"""Requests per second and latency of the small workloads under many clients at once, by wrk.

`make bench-clients` runs it.
"""

import argparse
import json
import subprocess
import sys
import tomllib
import urllib.parse
from pathlib import Path

from bench import verify
from floor import Workload

TARGET = 2
WARM_UP_SECONDS = 5
HERE = Path(__file__).parent


def under_load(server: str, workload: Workload, clients: int, seconds: int) -> dict[str, float]:
    field, handler = ("expr", "stream") if "expr" in workload else ("stmt", "sql")
    form = urllib.parse.urlencode({field: workload[field], "indent": "off"}, safe="@")
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}s", "--timeout=60s", f"--script={HERE / 'clients.lua'}"]
    command += [f"{server}/{workload['collection']}/{handler}", "--", form]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures: dict[str, float] = json.loads(output.splitlines()[-1])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gateway", required=True)
    parser.add_argument("--solr", required=True)
    parser.add_argument("--only", default="small-", help="run the workloads whose name contains this")
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=15)
    args = parser.parse_args()
    print("| workload | server | answers a second | 99th percentile ms | failed |\n| --- | --- |" + " ---: |" * 3)
    short = 0
    for workload in tomllib.loads((HERE.parent / "acceptance/workloads.toml").read_text(encoding="utf-8"))["workload"]:
        if args.only not in workload["name"]:
            continue
        verify(args.gateway, args.solr, workload)
        results = []
        for name, server in (("gateway", args.gateway), ("Solr", args.solr)):
            under_load(server, workload, args.clients, WARM_UP_SECONDS)
            result = under_load(server, workload, args.clients, args.seconds)
            print(f"| {workload['name']} | {name} | {result['rate']:.0f} | {result['p99']:.0f} | {result['failed']} |")
            results.append(result)
        ours, theirs = results
        short += ours["failed"] > 0 or ours["rate"] < TARGET * theirs["rate"] or ours["p99"] >= theirs["p99"]
    sys.exit(1 if short else 0)


if __name__ == "__main__":
    main()
