"""What cases cannot say about streaming expressions: sizes, refusals, plans and chance."""

import collections
import json

import pytest


def test_a_long_expression_is_read_whole(gateway):
    count = 50_000
    tuples = ",\n".join(f'tuple(n={n}, note="a, (b")  # {n}' + "\n" for n in range(count))
    assert gateway.stream(f"rollup(list({tuples}), count(*), sum(n))") == [
        {"count(*)": count, "sum(n)": count * (count - 1) // 2}
    ]


def test_nesting_is_limited(gateway):
    def nested(depth):
        return "abs(" * depth + "-1" + ")" * depth

    assert gateway.stream(nested(200)) == [{"return-value": 1.0}]
    assert "at most 200 deep" in gateway.error(nested(100_000))


def test_a_series_is_limited(gateway):
    series = 'timeseries(reviews, field=ts, start="2000-01-01T00:00:00Z", end="NOW", gap="+1MILLI")'
    assert "at most 1000000 buckets" in gateway.error(series)


@pytest.mark.parametrize(
    ("expr", "named"),
    [
        ("update(books, tuple(id=1))", "update"),
        ('sort(daemon(calc(), id=d), by="a asc")', "daemon"),
        ('eval(tuple(expr_s="delete(books, tuple(id=1))"))', "delete"),
        ('search(books, zkHost="elsewhere.invalid:2181")', "zkHost"),
        ('sort(calc(), by="a asc", zkHost="elsewhere.invalid:2181")', "zkHost"),
        ('facet(books, buckets=genre, shards="elsewhere.invalid/solr/books")', "shards"),
        ('search(books, qt="/update")', "qt"),
        ('search(books, qt="${handler}", handler="/update")', "qt"),
    ],
)
def test_effects_and_hosts_are_refused(gateway, expr, named):
    response = gateway.query(expr)
    assert response.status == 403
    assert named in response.error()


def test_a_plan_runs_nothing(gateway):
    expr = "let(a=div(1, 0), tuple(b=a))"
    assert "div" in gateway.error(expr)
    assert "EXCEPTION" not in gateway.query(expr, explain="plan").text


def test_only_the_columns_that_col_reads_are_fetched(gateway):
    def plan(answer):
        expr = f'let(a=export(books, fl="id,pages,title", sort="id asc"), {answer})'
        return json.dumps(gateway.stream(expr, explain="plan"))

    assert "title" not in plan("tuple(p=col(a, pages))")
    assert "title" in plan("tuple(p=col(a, pages), all=a)")


def test_a_sample_of_one_comes_from_any_shard(gateway):
    draws = ",".join(['random(books, q="id:b00*", fl="id", rows=1)'] * 200)
    seen = collections.Counter(row["id"] for row in gateway.stream(f"list({draws})", seed=1))
    assert len(seen) == 10


def test_fetch_needs_no_memory_for_each_lookup(nginx):
    """A text key is looked up a hundred values at a time."""
    server = nginx.gateway("solrstream_collections *; solrstream_max_memory 2m;")
    keys = "select(cartesianProduct(tuple(), sequence(250, 0, 250) as a, sequence(250, 0, 1) as b), add(a, b) as k)"
    assert server.stream(f'rollup(fetch(reviews, {keys}, on="k=body", fl=id), count(*))') == [{"count(*)": 62_500}]
