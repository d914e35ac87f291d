"""A collection above the size at which the planner reads a source whole, with the values that trouble pushdowns."""

import random

import load

ROWS = 24_000
FIELDS = {
    "kind": "string",
    "user": "string",
    "tags": "strings",
    "flag": "boolean",
    "author_id": "pint",
    "item": "pint",
    "delta": "pint",
    "big": "plong",
    "ratio": "pfloat",
    "amount": "pdouble",
    "level": "pdouble",
    "ts": "pdate",
    "note": {"type": "string", "docValues": False, "stored": True},
}
GAPS = {"kind": 0.05, "user": 0.02, "tags": 0.2, "item": 0.03, "delta": 0.1, "ratio": 0.1, "level": 0.1, "ts": 0.02}


def documents(rng):
    for number in range(ROWS):
        document = {
            "id": f"e{rng.randrange(10**6):06}-{number}",
            "kind": rng.choice(["buy", "sell", "View", "a b", 'say "x"', "é", ""]),
            "user": f"u{rng.randrange(3000)}",
            "tags": rng.choices(load.WORDS[:6], k=rng.randrange(1, 4)),
            "flag": rng.random() < 0.3,
            "author_id": rng.randrange(300),
            "item": rng.randrange(-1000, 3000),
            "delta": rng.randrange(-4, 5),
            "big": rng.choice([2**53 + 1, 3, -(2**40), 16777217]),
            "ratio": rng.choice([2.9, 0.1, -7.25, 1e-3]),
            "amount": round(rng.lognormvariate(3, 1), 2),
            "level": rng.choice([-0.0, 0.0, 1.5, -2.0, 1e-60, 1e60, 16777216.0]),
            "ts": load.stamp(rng.randrange(-90 * 86400, 90 * 86400)),
            "note": rng.choice(load.WORDS),
        }
        yield load.with_gaps(rng, document, **GAPS)


def load_events(solr):
    load.Solr(solr.url).create("events", 2, FIELDS, documents(random.Random(1)))
