"""Random pipelines give what a plain Python model gives, with the planner's rules and without, and spilling.

PIPELINES sets how many are tried and SEED the first one's seed, so `SEED=n PIPELINES=1` repeats a failure.
"""

import json
import os
import re
import struct

import pytest

import parity
from client import QueryError
from mock_solr import MockSolr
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


def claim_a_million_documents(exchange):
    status, body = exchange.true_answer()
    small_or_whole_int = rb"[\x40-\x4f]|[\x50-\x5f][\x80-\xff]*[\x00-\x7f]|\x06...."
    million = struct.pack(">Bi", 6, 10**6)
    body, found = re.subn(rb"(?s)(?<=numDocs)(%b)" % small_or_whole_int, lambda _: million, body, count=1)
    assert found
    exchange.send(status, body)


@pytest.fixture(scope="module")
def seemingly_large(module_nginx, solr):
    """Some rules apply only to large collections. This gateway also has no workers."""
    with MockSolr(solr) as mock:
        mock.on("admin/luke", claim_a_million_documents)
        yield module_nginx.gateway("solrstream_collections *;", seed=mock.address)


def test_the_rules_for_large_collections_are_reached(seemingly_large, gateway):
    join = """hashJoin(export(reviews, q="*:*", fl="book_id", sort="book_id asc"),
        hashed=export(books, q="id:b001", fl="id", sort="id asc"), on="book_id=id")"""
    assert len(seemingly_large.stream(join, explain="plan")) > len(gateway.stream(join, explain="plan"))


@pytest.mark.parametrize("seed", SEEDS)
def test_pipeline(gateway, seemingly_large, cramped, seed):
    stream = Pipelines(seed).build(depth=1 + seed % 4)
    runs = [("rules on", gateway, True), ("rules off", gateway, False), ("as if large", seemingly_large, True)]
    for label, server, optimize in [*runs, ("little memory", cramped, seed % 2 == 0)]:
        try:
            compare(server.stream(stream.text, optimize=optimize), stream)
        except (parity.Mismatch, QueryError) as fault:
            raise pytest.fail.Exception(f"seed {seed}, {label}: {fault}\n{stream.text}", pytrace=False) from None
