"""Random pipelines give what a plain Python model gives, with the planner's rules and without.

PIPELINES sets how many are tried and SEED the first one's seed, so `SEED=n PIPELINES=1` repeats a failure.
"""

import json
import os

import pytest

import parity
from client import QueryError
from random_pipelines import Pipelines

FIRST_SEED = int(os.environ.get("SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("PIPELINES", "120")))


def compare(got, stream):
    want = json.loads(json.dumps(stream.rows))
    if not stream.settled:
        keys = [[{column: row.get(column) for column, _ in stream.order} for row in rows] for rows in (got, want)]
        parity.compare(*keys, {"empty": True})
        # Sums differ in their last digits, so they must not decide which rows are held against each other.
        exact = [column for column, kind in stream.kinds.items() if kind not in ("rounded", "tuples")]
        got, want = (sorted(rows, key=lambda row: str([row.get(column) for column in exact])) for rows in (got, want))
    try:
        parity.compare(got, want, {"empty": True})
    except parity.Mismatch:
        if stream.settled:
            raise
        parity.compare(got, want, {"empty": True, "order": "any"})


@pytest.fixture(scope="module")
def without_workers(module_nginx):
    return module_nginx.gateway("solrstream_collections *;")


@pytest.mark.parametrize("seed", SEEDS)
def test_pipeline(gateway, without_workers, seed):
    stream = Pipelines(seed).build(depth=1 + seed % 4)
    runs = [("rules on", gateway, True), ("rules off", gateway, False)]
    if "parallel(" in stream.text:
        runs.append(("no workers", without_workers, True))
    for label, server, optimize in runs:
        try:
            compare(server.stream(stream.text, optimize=optimize), stream)
        except (parity.Mismatch, QueryError) as fault:
            raise pytest.fail.Exception(f"seed {seed}, {label}: {fault}\n{stream.text}", pytrace=False) from None
