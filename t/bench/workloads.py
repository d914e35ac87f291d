"""Times a file of workloads on Solr, on the gateway, and as the gateway's shard requests alone.

`make bench` runs it on the acceptance workloads, and `make bench-shapes` on shapes.toml. A workload passes at its
target, or within 1.25 times its floor. It prints the tables of docs/benchmarks.md: medians, for one request.
"""

import argparse
import http.client
import statistics
import sys
import time
import tomllib
import urllib.parse
import urllib.request
from pathlib import Path

from bench import for_solr, fresh, seconds, verify
from floor import Floor, Workload
from parity import Mismatch, Refused

USUAL_TARGET = 2
FLOOR_TARGET = 1.25


def formatted_seconds(gateway: str, workload: Workload) -> float:
    """As `seconds`, but for a format whose end it cannot check; `verify` has checked the same rows as JSON."""
    if "wt" not in workload:
        return float(seconds(gateway, workload))
    field = "expr" if "expr" in workload else "stmt"
    url = f"{gateway}/{workload['collection']}/{'stream' if field == 'expr' else 'sql'}"
    form = urllib.parse.urlencode(fresh(workload) | workload.get("params", {}) | {"wt": workload["wt"]})
    start = time.perf_counter()
    with urllib.request.urlopen(url, form.encode()) as reply:
        while reply.read(1 << 20):
            pass
    return time.perf_counter() - start


def measure(gateway: str, solr: str, workload: Workload, rounds: int) -> tuple[float | None, bool]:
    """Prints a row. Returns the speed-up, if Solr can run the workload, and whether it passes."""
    on_solr = "solr_cannot" not in workload
    if on_solr:
        verify(gateway, solr, workload)
    floor, repeat = Floor(gateway, solr, workload), workload.get("repeat", 1)
    times = [
        (
            seconds(solr, for_solr(workload)) if on_solr else 0,
            formatted_seconds(gateway, workload),
            floor.seconds(repeat),
        )
        for _ in range(rounds + 1)
    ][1:]  # the first round warms all three up
    speed_up = statistics.median(theirs / ours for theirs, ours, _ in times)
    distance = statistics.median(ours / alone for _, ours, alone in times)
    theirs, ours, alone = (1000 * statistics.median(each) / repeat for each in zip(*times, strict=True))
    target = workload.get("target", USUAL_TARGET)
    verdict = "at target" if speed_up >= target else "at floor" if distance <= FLOOR_TARGET else "short"
    beside_solr = f"{theirs:.1f} | {ours:.1f} | {speed_up:.1f}x | {target}x" if on_solr else f"cannot | {ours:.1f} | |"
    print(f"| {workload['name']} | {beside_solr} | {alone:.1f} | {distance:.2f} | {verdict} |", flush=True)
    return speed_up if on_solr else None, verdict != "short"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--gateway", required=True)
    parser.add_argument("--solr", required=True)
    parser.add_argument(
        "--only", default="", help="run the workloads whose name contains one of these, with commas between"
    )
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    suite = tomllib.loads(args.file.read_text(encoding="utf-8"))
    print("| workload | Solr ms | gateway ms | speed-up | target | floor ms | gateway / floor | |")
    print("| --- |" + " ---: |" * 6 + " --- |")
    ratios, short = [], 0
    for workload in suite["workload"]:
        if not any(part in workload["name"] for part in args.only.split(",")):
            continue
        try:
            ratio, passes = measure(args.gateway, args.solr, {"collection": "sales"} | workload, args.rounds)
        except (Mismatch, Refused, OSError, http.client.HTTPException) as fault:
            ratio, passes = None, False
            print(f"| {workload['name']} | FAILED: {str(fault)[:160]} |", flush=True)
        ratios += [ratio] if ratio else []
        short += not passes
    mean, target = statistics.geometric_mean(ratios) if ratios else 0, suite.get("target", USUAL_TARGET)
    print(f"\nGeometric mean {mean:.1f}x over {len(ratios)} workloads (target {target}x); {short} short or failed.")
    sys.exit(1 if short or (not args.only and mean < target) else 0)


if __name__ == "__main__":
    main()
