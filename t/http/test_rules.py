"""Each rule of the planner applies where it should, and changes no answer."""

import os
import random

import pytest

import load
import parity
from client import ask

pytestmark = pytest.mark.usefixtures("events")


def export(fields, sort="id asc", q="*:*"):
    return f'export(events, q="{q}", fl="{fields}", sort="{sort}")'


def rollup(over, *metrics, fields, q="*:*"):
    sort = ",".join(f"{key} asc" for key in over.split(","))
    return f'rollup({export(fields, sort, q)}, over="{over}", {", ".join(metrics)})'


AUTHORS = 'export(authors, q="*:*", fl="author_id,country", sort="author_id asc")'
FRENCH = AUTHORS.replace("*:*", "country:FR")


def requests_of(server, text):
    """What the shards are really asked, as one text."""
    ask(server, text)  # has the profiles loaded
    steps = ask(server, text, explain="analyze")
    return "\n".join(
        f"{step['collection']}/{step['handler']} "
        + " ".join(f"{name}={value}" for name, values in step["params"].items() for value in values)
        for step in steps
        if step["operator"] == "request"
    )


def assert_same_without_rules(server, text, may_be_empty=False):
    parity.compare(ask(server, text), ask(server, text, optimize=False), {"empty": may_be_empty})


# Each has a defined order, what the shards must be asked, and what they must not.
RULES = {
    "unused fields": (f"select({export('id,user,amount', q='kind:buy')}, id)", "fl=id ", "amount"),
    "a pattern's fields": ('select(search(events, q="kind:buy", sort="id asc"), id, item)', "events/export", "fl=*"),
    "range": (f"having({export('id,delta')}, and(gt(delta, -1), lteq(delta, 0.5)))", "delta:[0 TO *]", "frange"),
    "range of zeros": (f"having({export('id,level')}, eq(level, 0))", "level:[", "frange"),
    "range of a float": (f"having({export('id,ratio')}, gteq(ratio, 2.9))", "ratio:", "frange"),
    "either": (f'having({export("id,kind,item")}, or(eq(kind, "a b"), lt(item, -990)))', " OR ", "frange"),
    "product": (f"having(select({export('id,level,amount')}, id, mult(level, amount) as p), gt(p, 0))", "frange", None),
    "difference": (f"having({export('id,big,level')}, eq(sub(big, level), 1))", "frange", None),
    "no filter below a count": (
        f"having(select({export('id,item')}, item, recNum() as n), gt(item, 2990))",
        "",
        "item:",
    ),
    "no filter for a variable": (f"let(item=5, having({export('id,item', q='delta:4')}, eq(item, 5)))", "", "item:"),
    "top": (f'top(n=30, {export("id,delta")}, sort="delta desc")', "rows=30", "events/export"),
    "top by bare fields": (f'top(n=30, {export("id,ts,ratio")}, sort="ratio desc, ts desc")', "rows=30", None),
    "top without gaps": (f'top(n=30, {export("id,amount")}, sort="amount desc")', "sort=amount desc,id asc", "exists"),
    "top of gaps": (f'top(n=30, {export("id,kind,ts")}, sort="kind asc, ts asc")', "rows=30", "events/export"),
    "top short of values": (
        f'top(n=400, {export("id,delta", q="author_id:[1 TO 3]")}, sort="delta desc")',
        "rows=400",
        None,
    ),
    "limit": ("SELECT id, item FROM events ORDER BY item DESC, id LIMIT 5 OFFSET 3", "rows=8", "events/export"),
    "sort here": (f'sort({export("id,level")}, by="level desc")', "sort=_version_ asc", "sort=id"),
    "export's own order": (export("id,kind,level", "kind desc, level asc, id desc"), "sort=_version_ asc", "sort=kind"),
    "index order": (export("id,kind"), "sort=id asc", "sort=_version_"),
    "facet": (
        rollup(
            "kind", "count(*)", "sum(item)", "avg(amount)", "min(ts)", "max(ratio)", fields="kind,item,amount,ts,ratio"
        ),
        "json.facet",
        "/export",
    ),
    "facet of zeros": (rollup("level", "count(*)", "missing(delta)", fields="level,delta"), "json.facet", "/export"),
    "two keys": (rollup("user,flag", "sum(delta)", fields="user,flag,delta"), 'by:{field:"flag"', "/export"),
    "no rounded sum": (
        rollup("flag", "sum(big)", "sum(ratio)", fields="flag,big,ratio", q="-big:9007199254740993"),
        "json.facet",
        "sum(",
    ),
    "distinct values": (rollup("kind", "countDist(item)", "std(item)", "per(item, 30)", fields="kind,item"), "", None),
    "weighted": (
        rollup("flag", "std(delta)", "per(delta, 30)", "countDist(delta)", fields="flag,delta"),
        "json.facet",
        "/export",
    ),
    "unique": (f'unique({export("user", "user desc")}, over="user")', "json.facet", "/export"),
    "several values": ('facet(events, buckets="tags,flag", rows=-1, count(*), sum(amount))', "json.facet", "/export"),
    "mostly distinct": (
        rollup("amount", "count(*)", fields="amount", q="kind:buy").replace("amount", "id"),
        "/export",
        "type:terms",
    ),
    "months": (
        """timeseries(events, field=ts, start="2023-11-01T00:00:00Z", end="2024-03-01T00:00:00Z", gap="+1MONTH",
            sum(item))""",
        "type:range",
        "/export",
    ),
    "months in SQL": (
        "SELECT YEAR(ts), MONTH(ts), COUNT(*), SUM(item) FROM events GROUP BY 1, 2 ORDER BY 1, 2",
        "type:range",
        "/export",
    ),
    "sum of products": (
        "SELECT kind, SUM(amount * delta), AVG(amount * delta) FROM events GROUP BY 1 ORDER BY 1",
        "sum(amount)",
        "/export",
    ),
    "below a join": (
        f"""sort(rollup(innerJoin({export("author_id,amount", "author_id asc")}, {AUTHORS}, on="author_id"),
            over="country", sum(amount), count(*)), by="country asc")""",
        "sum(amount)",
        "events/export",
    ),
    "below an outer join": (
        """SELECT a.country, COUNT(*), COUNT(a.born), SUM(a.born), MAX(e.ts)
            FROM events e LEFT JOIN authors a USING (author_id) GROUP BY 1 ORDER BY 1""",
        "max(ts)",
        "events/export",
    ),
    "keys of the right": (
        f'innerJoin({export("id,author_id", "author_id asc, id asc")}, {FRENCH}, on="author_id")',
        "{!terms",
        None,
    ),
    "keys of the left": (f'hashJoin({FRENCH}, hashed={export("id,author_id")}, on="author_id")', "{!terms", None),
    "keys for complement": (
        f'complement({AUTHORS}, {export("author_id", "author_id asc", "item:[0 TO 200]")}, on="author_id")',
        "{!terms",
        None,
    ),
    "each key once": (
        f'intersect({AUTHORS}, {export("author_id,id", "author_id asc", "item:[0 TO 50]")}, on="author_id")',
        "json.facet",
        "events/export",
    ),
    "each key once in SQL": (
        """SELECT id FROM books WHERE pages NOT IN (SELECT item FROM events WHERE delta = 1 AND item > 0)
            OR stock_delta IN (SELECT delta FROM events) ORDER BY id""",
        "json.facet",
        "events/export",
    ),
    "no keys for an outer side": (
        f'outerHashJoin({export("id,author_id")}, hashed={FRENCH}, on="author_id")',
        "",
        "{!terms",
    ),
    "best of negative totals": (
        'SELECT "user", SUM(delta) FROM events WHERE delta < 0 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1',
        "total desc",
        None,
    ),
    "no documents below a join": (
        "SELECT MIN(a.born), COUNT(DISTINCT a.country) FROM events e CROSS JOIN authors a WHERE e.item = 9999",
        "json.facet",
        "events/export",
    ),
    "no documents below a constant": (
        "SELECT MAX(1), SUM(amount * 2), COUNT(*) FROM events WHERE item = 9999",
        "json.facet",
        "/export",
    ),
    "all documents below a constant": (
        "SELECT 'all', MAX(1), SUM(amount * 2), COUNT(*) FROM events GROUP BY 1",
        "sum(amount)",
        "/export",
    ),
    "lists stay as stored": (f"select({export('id,tags,note', q='author_id:1')}, id, tags)", "fl=id,tags ", "/export"),
    "range of a key with gaps": (
        f'having({rollup("ts", "count(*)", fields="ts", q="author_id:1")}, gt(ts, "2024-03-01T00:00:00Z"))',
        "ts:{",
        None,
    ),
    "top of zeros": ("SELECT id, level FROM events WHERE level >= 0 ORDER BY level, id LIMIT 9", "rows=9", "/export"),
    "top of zeros and tiny values": (
        f'top(n=90, {export("id,level", q="author_id:[1 TO 2]")}, sort="level desc")',
        "rows=90",
        "/export",
    ),
    "top of small floats": (
        f'top(n=150, {export("id,ratio", q="author_id:[1 TO 2]")}, sort="ratio asc")',
        "rows=150",
        "/export",
    ),
    "keys that are negative reals": (
        f'hashJoin({export("id,level", q="author_id:1")}, hashed=list(tuple(level=0), tuple(level=-2)), on="level")',
        "{!terms",
        None,
    ),
    "a long list of reals": (
        f"SELECT id FROM events WHERE author_id = 1 AND ratio IN (-7.25, {str(list(range(40)))[1:-1]}) ORDER BY id",
        "{!terms",
        None,
    ),
}


@pytest.mark.parametrize("name", RULES)
def test_rule(gateway, name):
    text, asked, not_asked = RULES[name]
    assert_same_without_rules(gateway, text)
    requests = requests_of(gateway, text)
    assert asked in requests
    assert not_asked is None or not_asked not in requests


def test_a_cursor_keeps_the_two_zeros_together(gateway):
    rows = gateway.stream(export("id,level,note", "level asc, id asc", "level:[-1 TO 1]"), optimize=False)
    assert {str(row["level"]) for row in rows} == {"-0.0", "0.0", "1e-60"}
    assert rows == sorted(rows, key=lambda row: (row["level"], row["id"]))


@pytest.mark.parametrize("direction", ["asc", "desc"])
def test_an_export_is_sorted_by_a_field_with_several_values(gateway, direction):
    rows = gateway.stream(export("id,tags", f"tags {direction}", "author_id:1"))
    keys = [(max if direction == "desc" else min)(row.get("tags", [""])) for row in rows]
    assert "" in keys
    assert keys == sorted(keys, reverse=direction == "desc")


def test_optimize_false_leaves_the_work_here(gateway):
    operators = [step["operator"] for step in gateway.stream(RULES["facet"][0], explain="plan", optimize=False)]
    assert "documents" in operators
    assert "facet" not in operators


@pytest.mark.parametrize(("key", "way"), [("user", "method:stream"), ("item", "param:page"), ("amount", "/export")])
def test_many_groups_spare_the_shards_heaps(nginx, key, way):
    server = nginx.gateway("solrstream_collections *; solrstream_max_buckets 500;")
    text = rollup(key, "count(*)", "sum(delta)", fields=f"{key},delta")
    assert_same_without_rules(server, text)
    assert way in requests_of(server, text)


def test_the_largest_table_streams_and_the_most_selective_is_joined_first(gateway):
    text = """SELECT r.stars, COUNT(DISTINCT e.id) FROM authors a JOIN books b ON b.author_id = a.author_id
              JOIN reviews r ON r.book_id = b.id JOIN events e ON e.item = b.pages GROUP BY 1 ORDER BY 1"""
    assert_same_without_rules(gateway, text)
    sources = [step["collection"] for step in gateway.sql(text, explain="plan") if "collection" in step]
    assert list(dict.fromkeys(sources))[:2] == ["events", "books"]


def test_a_join_of_hundreds_of_tables_is_planned(gateway):
    doubled = (f"t{n + 1} AS (SELECT a.id FROM t{n} a JOIN t{n} b ON a.id = b.id)" for n in range(8))
    text = f"WITH t0 AS (SELECT id FROM authors), {', '.join(doubled)} SELECT COUNT(*) FROM t8"
    assert sum("join" in step["operator"] for step in gateway.sql(text, explain="plan")) == 255


def test_a_satisfied_limit_leaves_the_rest_unread(gateway):
    text = "SELECT id, note FROM events WHERE CHAR_LENGTH(note) = 5 LIMIT 3"
    assert sum(step["rows"] for step in gateway.sql(text, explain="analyze") if step["operator"] == "documents") < 3000


@pytest.mark.parametrize(
    "surprise", [{"k_s": "a"}, {"n_l": 1}, {"k_s": "a", "n_l": 2**53}, {"k_s": "a", "n_l": 1, "x_d": "NaN"}], ids=str
)
def test_data_that_outgrows_its_profile_is_still_summed_exactly(nginx, solr, surprise):
    server, admin = nginx.gateway("solrstream_collections changing;"), load.Solr(solr.url)
    text = """rollup(export(changing, q="*:*", fl="k_s,n_l,x_d", sort="k_s asc"),
                     over="k_s", sum(n_l), avg(n_l), max(x_d), min(x_d))"""
    admin.create("changing", 1, {})
    admin.call("changing/update", {"delete": {"query": "*:*"}})
    admin.call("changing/update", [{"id": n, "k_s": "ab"[n % 2], "n_l": n, "x_d": n} for n in range(50)], commit="true")
    assert "facet" in [step["operator"] for step in server.stream(text, "changing", explain="analyze")]
    admin.call("changing/update", [{"id": 2, **surprise}], commit="true")
    assert server.stream(text, "changing") == server.stream(text, "changing", optimize=False)
    assert "documents" in [step["operator"] for step in server.stream(text, "changing", explain="analyze")]


def random_statement(rng):
    numbers = ["e.item", "e.delta", "e.amount", "e.ratio", "e.author_id"]
    keys = ["e.kind", "e.flag", "e.delta", "e.level", "e.ratio", "e.user", "e.tags", "MONTH(e.ts)", "e.item % 3"]
    join = rng.choice(["", "", "JOIN", "LEFT JOIN", "RIGHT JOIN"])
    if join:
        numbers, keys = [*numbers, "a.born"], [*keys, "a.country", "a.country"]
        join += f" authors a ON a.author_id = e.{rng.choice(['author_id', 'item', 'delta'])}"

    def term():
        return rng.choice(["{}", "{}", "{} * {}", "{} - {}", "{} + 1"]).format(*rng.choices(numbers, k=2))

    signs, bounds = ["<", ">=", "=", "<>"], [0, 2, 2.9, 100]
    tests = [f"{term()} {rng.choice(signs)} {rng.choice(bounds)}" for _ in range(rng.randrange(3))]
    source = f"FROM events e {join} {'WHERE' if tests else ''} {rng.choice([' AND ', ' OR ']).join(tests)}"
    if rng.random() < 0.3:
        ways = ["ASC", "DESC", "DESC NULLS FIRST"]
        by = ", ".join(f"{key} {rng.choice(ways)}" for key in rng.sample([*numbers, "e.kind", "e.ts"], 2))
        return f"SELECT e.id, {term()} {source} ORDER BY {by}, 1, 2 LIMIT {rng.choice([5, 300])}"
    chosen = rng.sample(sorted(set(keys)), rng.randrange(3))
    calls = ["SUM({})", "AVG({})", "MIN({})", "MAX({})", "COUNT({})", "COUNT(DISTINCT {})", "COUNT(*)", "VAR_POP({})"]
    metrics = [call.format(term()) for call in rng.sample(calls, rng.randrange(1, 4))]
    places = ", ".join(str(place + 1) for place in range(len(chosen)))
    return f"SELECT {', '.join(chosen + metrics)} {source} " + (
        f"GROUP BY {places} ORDER BY {places}" if chosen else ""
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("STATEMENTS", "60"))))
def test_random_statement(gateway, seed):
    text = random_statement(random.Random(seed))
    print(text)
    assert_same_without_rules(gateway, text, may_be_empty=True)
