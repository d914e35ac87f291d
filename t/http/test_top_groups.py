"""The first groups of a key with many values, found from each shard's best buckets."""

import collections
import random

import pytest

import load

NAME = "expr_top"


def make_documents():
    rng = random.Random(5)
    for n in range(24_000):
        skewed = int(9000 * rng.random() ** 2)
        doc = {"id": str(n), "flat": n % 8000, "amount": rng.randrange(100), "change": rng.randrange(-100, 100)}
        yield doc | ({"item": skewed, "label": f'"a,\\{skewed}}}'} if n % 50 else {})


DOCUMENTS = list(make_documents())


@pytest.fixture(scope="module", autouse=True)
def collection(solr):
    admin = load.Solr(solr.url)
    fields = {"flat": "pint", "item": "pint", "label": "string", "amount": "pint", "change": "pint"}
    admin.create(NAME, 2, fields, DOCUMENTS)
    yield
    admin.call("admin/collections", action="DELETE", name=NAME)


def totals(key, summed=None):
    result = collections.Counter()
    for doc in DOCUMENTS:
        result[doc.get(key)] += doc[summed] if summed else 1
    return result


def best(groups, count):
    present = [(key, total) for key, total in groups.items() if key is not None]
    return sorted(present, key=lambda pair: (-pair[1], pair[0]))[:count]


def most_groups_read(gateway, expr):
    steps = gateway.stream(expr, NAME, explain="analyze")
    assert any(step["operator"] == "top groups" for step in steps)
    return max(step.get("rows", 0) for step in steps if step["operator"] == "aggregate")


@pytest.mark.parametrize("key", ["item", "label", "flat"])
@pytest.mark.parametrize("summed", [None, "amount", "change"])
def test_the_best_groups_are_exact(gateway, key, summed):
    metric = f"sum({summed})" if summed else "count(*)"
    rows = gateway.stream(f"facet({NAME}, buckets={key}, rows=7, offset=2, {metric})", NAME)
    assert [(row[key], row[metric]) for row in rows] == best(totals(key, summed), 9)[2:]


@pytest.mark.parametrize("key", ["item", "label"])
@pytest.mark.parametrize("direction", ["asc", "desc"])
def test_the_first_keys_are_exact(gateway, key, direction):
    expr = f'facet({NAME}, buckets={key}, bucketSorts="{key} {direction}", rows=5, count(*))'
    groups = sorted(best(totals(key), None), reverse=direction == "desc")
    assert [(row[key], row["count(*)"]) for row in gateway.stream(expr, NAME)] == groups[:5]
    assert most_groups_read(gateway, expr) < 20


def test_skewed_groups_are_not_all_read(gateway):
    assert most_groups_read(gateway, f"facet({NAME}, buckets=label, rows=5)") < 500


def test_groups_that_are_alike_are_all_read(gateway):
    assert most_groups_read(gateway, f"facet({NAME}, buckets=flat, rows=5)") == 8000


def test_the_group_without_a_key_can_win(gateway):
    stmt = f"SELECT label, COUNT(*) AS n FROM {NAME} GROUP BY label ORDER BY n DESC, label LIMIT 3"
    groups = totals("label")
    assert [(row["label"], row["n"]) for row in gateway.sql(stmt, NAME)] == [(None, groups[None]), *best(groups, 2)]


def test_a_condition_may_drop_every_candidate(gateway):
    groups = f'rollup(export({NAME}, fl="item", sort="item asc"), over="item", count(*))'
    rows = gateway.stream(f'top(n=3, having({groups}, lt(count(*), 3)), sort="count(*) desc, item asc")', NAME)
    rare = {key: count for key, count in totals("item").items() if count < 3}
    assert [(row["item"], row["count(*)"]) for row in rows] == best(rare, 3)
