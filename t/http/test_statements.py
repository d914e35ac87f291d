"""Random statements give what SQLite gives, with the planner's rules, without them, and in little memory.

STATEMENTS sets how many are tried and SEED the first one's seed, so `SEED=n STATEMENTS=1` repeats a failure.
"""

import math
import os
import sqlite3
import warnings

import pytest

from client import QueryError
from random_statements import Statements, database

FIRST_SEED = int(os.environ.get("SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("STATEMENTS", "300")))
SEEDS_IN_A_TEST = 50
MAX_STEPS, MAX_ROWS = 150_000, 3000
# About one statement in 2,000 has a vast join that SQLite never needs to run. A long run lists those, and goes on.
IS_LONG_RUN = "STATEMENTS" in os.environ


def affordable_statement(seed):
    """The seed's first statement that SQLite answers quickly, and that answer."""
    for attempt in range(100):
        query = Statements(f"{seed}/{attempt}").build()
        database().set_progress_handler(lambda: True, MAX_STEPS)
        try:
            rows = database().execute(query.text).fetchmany(MAX_ROWS)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                raise AssertionError(f"seed {seed}: SQLite says {error}\n{query.text}") from None
        else:
            if len(rows) < MAX_ROWS:
                return query, rows
        finally:
            database().set_progress_handler(None, 0)
    raise AssertionError(f"seed {seed} has no statement that is cheap enough")


def difference(query, got, want):
    if len(got) != len(want):
        return f"{len(got)} rows, expected {len(want)}"
    if not query.ordered:
        got, want = (sorted(rows, key=lambda row: [(v is not None, v) for v in row]) for rows in (got, want))
    for row, other in zip(got, want, strict=True):
        for a, b, column in zip(row, other, query.columns, strict=True):
            is_rough = column.kind == "rough" and None not in (a, b)
            if not (math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-6) if is_rough else a == b):
                return f"found {row}, expected {other}"
    return None


def faults(seed, runs):
    query, want = affordable_statement(seed)
    for label, server, optimize in runs:
        try:
            fault = difference(query, [tuple(row.values()) for row in server.sql(query.text, optimize=optimize)], want)
        except QueryError as error:
            fault = str(error)
            if IS_LONG_RUN and "solrstream_timeout" in fault:
                warnings.warn(f"seed {seed} took too long to be compared", stacklevel=1)
                return
        if fault:
            yield f"seed {seed}, {label}: {fault}\n{query.text}"


@pytest.fixture(scope="module")
def gateway(module_nginx):
    return module_nginx.gateway(f"solrstream_collections *; solrstream_timeout {10 if IS_LONG_RUN else 300}s;")


@pytest.mark.parametrize("first", SEEDS[::SEEDS_IN_A_TEST])
def test_statements(gateway, cramped, first):
    found = []
    for seed in range(first, min(first + SEEDS_IN_A_TEST, SEEDS.stop)):
        runs = [("rules on", gateway, True), ("rules off", gateway, False)]
        if seed % 3 == 0:
            runs.append(("little memory", cramped, seed % 2 == 0))
        found += faults(seed, runs)
    if found:
        pytest.fail("\n".join(found), pytrace=False)
