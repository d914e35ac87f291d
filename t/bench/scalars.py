"""Times the scalar evaluators and the formats on the gateway and on Solr in turn.

`make bench-scalars` runs it. It prints the tables of docs/evaluators.md and docs/formats.md: medians, in milliseconds.
"""

import argparse
import statistics
import time
import urllib.parse
import urllib.request

from bench import fresh, seconds, verify

SALES = """export(sales, q="quantity:[1 TO 2]", fq="-id:x@N@", sort="id asc",
  fl="id,item_id,customer,country,quantity,amount,ts")"""

EVALUATORS = {
    "none": "amount",
    "arithmetic": "mult(amount, quantity) as a, sub(add(amount, 4.99), 1) as b, div(amount, quantity) as c",
    "rounding and powers": "round(amount) as a, precision(sqrt(amount), 2) as b, floor(log(pow(amount, 2))) as c",
    "comparison and logic": 'if(and(gt(amount, 20), not(eq(country, "DE"))), amount, 0) as a, lt(1, quantity, 9) as b',
    "text": 'upper(customer) as a, concat(country, trunc(id, 4), delim="-") as b, split(country, "E") as c',
    "patterns": r'matches(customer, "1\d*5$") as a, split(customer, "[1-9]+") as b',
    "date parts": "year(ts) as a, week(ts) as b, hour(ts) as c, epoch(ts) as d",
    "dateTime": 'dateTime(trunc(ts, 16), "yyyy-MM-dd\'T\'HH:mm", "Europe/Paris") as a',
}

# What Solr is asked for, where it lacks the format.
SOLR_FORMAT = {"json": "json", "javabin": "javabin", "xml": "xml", "ndjson": "json", "csv": "json"}


def print_row(name: str, pairs: list[tuple[float, float]]) -> None:
    theirs, ours = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
    print(f"| {name} | {theirs * 1000:.0f} | {ours * 1000:.0f} | {theirs / ours:.1f}x |", flush=True)


def time_evaluators(gateway: str, solr: str, rounds: int) -> None:
    for name, outputs in EVALUATORS.items():
        workload = {"collection": "sales", "params": {"optimize": "false"}, "expr": f"select({SALES}, {outputs})"}
        verify(gateway, solr, workload)
        print_row(name, [(seconds(solr, workload), seconds(gateway, workload)) for _ in range(rounds)])


def download_seconds(base: str, wt: str) -> float:
    form = urllib.parse.urlencode(fresh({"expr": SALES}) | {"wt": wt, "indent": "off"})
    start = time.perf_counter()
    with urllib.request.urlopen(f"{base}/sales/stream", form.encode()) as reply:
        body = reply.read()
    elapsed = time.perf_counter() - start
    if b"EXCEPTION" in body[-2000:]:
        raise SystemExit(f"wt={wt} failed on {base}: {body[-300:]!r}")
    return elapsed


def time_formats(gateway: str, solr: str, rounds: int) -> None:
    for wt, solr_wt in SOLR_FORMAT.items():
        name = wt if wt == solr_wt else f"{wt} (Solr: {solr_wt})"
        print_row(name, [(download_seconds(solr, solr_wt), download_seconds(gateway, wt)) for _ in range(rounds)])


def main() -> None:
    tables = {"evaluators": time_evaluators, "formats": time_formats}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gateway", required=True)
    parser.add_argument("--solr", required=True)
    parser.add_argument("--only", choices=tables)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name, measure in tables.items():
        if args.only in (None, name):
            print(f"| {name} | Solr ms | gateway ms | ratio |\n| --- | ---: | ---: | ---: |")
            measure(args.gateway, args.solr, args.rounds)


if __name__ == "__main__":
    main()
