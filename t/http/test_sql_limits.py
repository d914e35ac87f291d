"""Long statements are answered, and those past a limit are refused with its name."""

import pytest

import parity


def repeated(template, count, separator=", "):
    return separator.join(template.format(n=n, next=n + 1) for n in range(count))


DOUBLING = repeated("w{next} AS (SELECT 1 FROM w{n} a, w{n} b)", 40)
REFUSED = {
    "200 deep": "SELECT " + "(" * 100_000 + "1" + ")" * 100_000,
    "4096 columns": f"SELECT {repeated('id', 5000)} FROM books",
    "4096 keys": f"SELECT id FROM books ORDER BY {repeated('pages + {n}', 5000)}",
    "100 windows": f"SELECT {repeated('RANK() OVER (ORDER BY pages + {n})', 1000)} FROM books",
    "64 tables": f"SELECT 1 FROM {repeated('authors a{n}', 100)}",
    "256 grouping sets": f"SELECT 1 FROM books GROUP BY CUBE({repeated('pages + {n}', 40)})",
    "256 subqueries": f"SELECT {repeated('(SELECT {n})', 2000)}",
    "1000 queries": f"WITH {repeated('w{n} AS (SELECT 1)', 2000)} SELECT 1",
    "10000 queries": f"WITH w0 AS (SELECT 1), {DOUBLING} SELECT 1 FROM w40",
    "1000 search conditions": f"SELECT id FROM books WHERE blurb IN ({repeated('{n}', 5000)})",
    "100000 steps": "SELECT born FROM authors WHERE born NOT IN (" * 30 + "1" + ")" * 30,
    "2000000 terms": "SELECT " + "(" * 40 + "in_stock" + " IN (pages > 2, pages > 3))" * 40 + " FROM books",
}


@pytest.mark.parametrize("limit", REFUSED)
def test_a_limit_is_named(gateway, limit):
    assert f"at most {limit}" in gateway.error(stmt=REFUSED[limit])


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("test", ["IN", "NOT IN"])
@pytest.mark.parametrize(("column", "value"), [("id", "'b{n:02}1'"), ("pages", "{n}0")])
def test_a_list_of_100000_values(gateway, column, value, test, optimize):
    statement = f"SELECT id FROM books WHERE {column} {test} ({{}}) ORDER BY id"
    want = parity.database().execute(statement.format(repeated(value, 100))).fetchall()
    got = gateway.sql(statement.format(repeated(value, 100_000)), optimize=optimize)
    assert 0 < len(want) < 400
    assert [(row["id"],) for row in got] == want
