"""Times the workloads of math.toml on the gateway and on Solr in turn, once their answers agree.

`make bench-math` runs it. It prints the table of docs/math.md: medians, in milliseconds for one request.
"""

import argparse
import statistics
import sys
import tomllib
from pathlib import Path
from typing import Any

from bench import for_solr, seconds, verify
from parity import Mismatch, Refused

SMALL_TARGET = 2
LARGE_TARGET = 10


def measure(gateway: str, solr: str, workload: dict[str, Any], rounds: int) -> bool:
    """Prints one row, and returns whether the target was met."""
    name, per_request = workload["name"], 1000 / workload.get("repeat", 1)
    if "solr_cannot" in workload:
        ours = statistics.median(seconds(gateway, workload) for _ in range(rounds))
        print(f"| {name} | skipped: {workload['solr_cannot']} | {ours * per_request:.2f} | |", flush=True)
        return True
    verify(gateway, solr, workload)
    pairs = [(seconds(solr, for_solr(workload)), seconds(gateway, workload)) for _ in range(rounds)]
    theirs, ours = map(statistics.median, zip(*pairs, strict=True))
    met: bool = theirs / ours >= (LARGE_TARGET if name.endswith("-large") else SMALL_TARGET)
    ratio = f"{theirs / ours:.1f}x{'' if met else ', short'}"
    print(f"| {name} | {theirs * per_request:.2f} | {ours * per_request:.2f} | {ratio} |", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gateway", required=True)
    parser.add_argument("--solr", required=True)
    parser.add_argument(
        "--only", default="", help="run the workloads whose name contains one of these, as in fft,matrix"
    )
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    workloads = tomllib.loads(Path(__file__).with_name("math.toml").read_text(encoding="utf-8"))["workload"]
    print("| workload | Solr ms | gateway ms | ratio |\n| --- | ---: | ---: | ---: |")
    short = 0
    for workload in workloads:
        if not any(part in workload["name"] for part in args.only.split(",")):
            continue
        try:
            short += not measure(args.gateway, args.solr, {"collection": "sales"} | workload, args.rounds)
        except (Mismatch, Refused) as fault:
            short += 1
            print(f"| {workload['name']} | FAILED: {str(fault)[:160]} | | |", flush=True)
    sys.exit(1 if short else 0)


if __name__ == "__main__":
    main()
