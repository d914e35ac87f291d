"""Times each operator of operators.toml, with optimize=false, beside Solr and beside its own shard requests.

`make bench-operators` runs it, and `ONLY=sort,top` picks operators. It prints the tables of docs/operator-speed.md.
"""

import argparse
import statistics
import sys
import tomllib
import urllib.parse
from pathlib import Path
from string import Template

from bench import fresh
from floor import MARK, Floor, Request, Workload
from parity import Mismatch, Refused, ask

TARGET = 2
FLOOR_TARGET = 1.25


class Whole(Floor):
    """The query itself, sent by the client that replays its requests: http.client would add a tenth to a small one."""

    def __init__(self, server: str, workload: Workload) -> None:
        self._url = urllib.parse.urlsplit(server)
        self._idle = []
        form = {"expr": workload["expr"].replace("@N@", MARK), "indent": "off", **workload["params"]}
        path = f"{self._url.path}/{workload['collection']}/stream"
        self.requests = [Request(path, urllib.parse.urlencode(form), set(), float("inf"))]


def measure(gateway: str, solr: str, workload: Workload, rounds: int) -> tuple[str, bool]:
    """The cells of a row, and whether a target is met."""
    ours, theirs = (len(ask(server, workload, **fresh(workload))) for server in (gateway, solr))
    if ours != theirs or not ours:
        raise Mismatch(f"{ours} tuples, where Solr gives {theirs}")
    clients = [Whole(solr, workload), Whole(gateway, workload), Floor(gateway, solr, workload)]
    times = [[client.seconds(workload["repeat"]) for client in clients] for _ in range(rounds)]
    solr_ms, gateway_ms, floor_ms = (
        1000 * statistics.median(each) / workload["repeat"] for each in zip(*times, strict=True)
    )
    met = solr_ms >= TARGET * gateway_ms or gateway_ms <= FLOOR_TARGET * floor_ms
    ratio = f"{solr_ms / gateway_ms:.1f}x{'' if met else ', short'}"
    return f"{ours:,} | {solr_ms:.1f} | {gateway_ms:.1f} | {ratio} | {floor_ms:.1f} | {gateway_ms / floor_ms:.2f}", met


def main() -> None:
    suite = tomllib.loads(Path(__file__).with_name("operators.toml").read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gateway", required=True)
    parser.add_argument("--solr", required=True)
    parser.add_argument("--only", default=",".join(suite["operators"]), help="operators, with commas between them")
    parser.add_argument("--size", choices=list(suite["size"]), help="only this size")
    parser.add_argument("--rounds", type=int, help="instead of the size's own number")
    parser.add_argument("--optimize", action="store_true", help="with the planner's rules, as requests run by default")
    args = parser.parse_args()
    if unknown := set(args.only.split(",")) - suite["operators"].keys():
        parser.error(f"no such operator: {', '.join(sorted(unknown))}")
    short = 0
    for size in [args.size] if args.size else suite["size"]:
        names = suite["size"][size]
        print(f"\n| {size} | tuples | Solr ms | gateway ms | speed-up | shards alone ms | gateway / shards |")
        print("| --- |" + " ---: |" * 6)
        for operator in args.only.split(","):
            template = Template(suite["operators"][operator])
            if not names.keys() >= set(template.get_identifiers()):
                continue
            workload = {"expr": template.substitute(names), "repeat": names["repeat"]}
            workload |= {
                "collection": "reviews" if "texts" in template.get_identifiers() else names["table"],
                "params": {} if args.optimize else {"optimize": "false"},
            }
            try:
                cells, met = measure(args.gateway, args.solr, workload, args.rounds or names["rounds"])
            except (Mismatch, Refused) as fault:
                cells, met = f"FAILED: {str(fault)[:160]}", False
            short += not met
            print(f"| `{operator}` | {cells} |", flush=True)
    sys.exit(1 if short else 0)


if __name__ == "__main__":
    main()
