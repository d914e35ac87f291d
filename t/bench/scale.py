"""Shows how a worker's own CPU time and memory grow with the rows, under `solrstream_max_memory 64m`.

`make bench-scale` runs it. Each size has a Solr of its own, whose data is kept for the next run.
"""

import argparse

from lone_worker import export_sales, lone_worker
from servers.process import command_line
from servers.solr import own_bench_solr

QUERIES = {
    "export": export_sales(),
    "rollup of sorted rows": """rollup(export(sales, q="*:*", fl="item_id,amount", sort="item_id asc"),
        over="item_id", sum(amount))""",
    "sort": 'sort(export(sales, q="*:*", fl="id,amount", sort="id asc"), by="amount desc")',
    "hash join of sales with sales": """hashJoin(export(sales, q="*:*", fl="id,amount", sort="id asc"),
        hashed=export(sales, q="*:*", fl="id,quantity", sort="id asc"), on="id")""",
}


def measure(solr_url: str, rows: int, name: str) -> None:
    with lone_worker(solr_url, memory="64m") as worker:
        before, cpu = worker.megabytes(), worker.cpu_seconds()
        answered = worker.count_rows(QUERIES[name])
        growth, cpu = worker.megabytes("VmHWM") - before, worker.cpu_seconds() - cpu
    print(f"| {name} | {rows:,} | {answered:,} | {cpu:.2f} | {cpu / rows * 1e9:.0f} | {growth:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[200_000, 2_000_000, 20_000_000])
    print("| query | rows of sales | rows out | CPU s | ns a row | MB added |\n| --- |" + " ---: |" * 5)
    for rows in parser.parse_args().rows:
        with own_bench_solr(rows) as url:
            for name in QUERIES:
                measure(url, rows, name)


if __name__ == "__main__":
    with command_line():
        main()
