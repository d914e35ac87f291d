"""A query that the gateway has written anew matches what the original matches on Solr's own /select."""

import random

import pytest

from client import QueryError

WORDS = ["river", "stone", "Garden", "winter-light", "AND\\ x", "nowhere", "\\u0072iver", "riv*", "st?ne", "s*o*"]
VALUES = {
    "blurb": [*WORDS, '"river stone"', '"stone river"~3', "[paper TO river}", "*"],
    "genre": [
        "fiction",
        "sci\\ fi",
        '"sci fi"',
        "Éducation",
        "\\OR",
        "cr*",
        "{crime TO poetry]",
        '["sci fi" TO *]',
        "*",
    ],
    "title": [
        "back\\\\slash",
        "a,b;c",
        "O'Brien's\\ way",
        '"Say \\u0022when\\u0022"',
        "\\ud83d\\ude00\\ joy",
        "=1+1",
        "東*",
    ],
    "pages": ["428", '"641"', "[100 TO 300]", "{* TO 200}", "[ 800  TO * ]", "*"],
    "stock_delta": ["\\-3", '"-4"', "[-10 TO -1]"],
    "price": ["[1.5 TO 2e1}", "*"],
    "published": ["[NOW/YEAR-30YEARS TO *]", '{"1990-01-01T00:00:00Z" TO 1990-01-01T00:00:00Z+9YEARS]'],
    "in_stock": ["true", "false"],
}
JOINTS = [" ", " ", " ", " AND ", " OR ", " && ", " || ", "\t/* a /* nested */ remark */ ", "\u3000"]
SIGNS = ["", "", "", "", "+", "-", "-", "!", "NOT "]
BOOSTS = ["", "", "", "", "", "^2", "^0.5", "^=3"]
SCRAPS = [*"()[]{}:^*?+-! ", '"', "\\\\", "\\:", " TO ", " OR ", "river", "blurb:", "genre:", "crime", "2", "*:*", "&&"]


def clause(rng, field, depth):
    if field is None and rng.random() < 0.8:
        field = rng.choice(list(VALUES))
        prefix = f"{field}{rng.choice([':', ':', ' : '])}"
    else:
        prefix = ""
    if depth and rng.random() < 0.35:
        return f"{prefix}{rng.choice(['(', '(', '(', 'filter('])}{clauses(rng, field, depth - 1)})"
    return "*:*" if rng.random() < 0.03 else prefix + rng.choice(VALUES[field or "blurb"])


def clauses(rng, field, depth):
    parts = [rng.choice(SIGNS) + clause(rng, field, depth) + rng.choice(BOOSTS) for _ in range(rng.randint(1, 3))]
    return parts[0] + "".join(rng.choice(JOINTS) + part for part in parts[1:])


def on_solr(solr, params):
    """The score of each match, or None for an error."""
    reply = solr.request("books/select", form=params | {"fl": "id,score", "rows": 400})
    return {doc["id"]: doc["score"] for doc in reply.json()["response"]["docs"]} if reply.status == 200 else None


def through(gateway, function, params, rest):
    named = ", ".join(f'{name}="{value.replace(chr(34), "`")}"' for name, value in params.items())
    return gateway.stream(f"{function}(books, {named}, {rest})")


def check(gateway, solr, params):
    """How many documents match."""
    expected = on_solr(solr, params)
    try:
        ranked = through(gateway, "search", params, 'fl="id,score", rows=400')
        exported = through(gateway, "export", params, 'fl="id", sort="id asc"')
    except QueryError as error:
        assert expected is None or "solr_syntax" in str(error), params
        return 0
    assert {row["id"]: row["score"] for row in ranked} == pytest.approx(expected, rel=1e-5), params
    assert [row["id"] for row in exported] == sorted(expected), params
    return len(exported)


@pytest.mark.parametrize("seed", range(4))
def test_standard_syntax(public, solr, seed):
    rng = random.Random(seed)
    counts = []
    for _ in range(25):
        text = clauses(rng, None, 2)
        params = rng.choice([{"q": text}, {"q": text}, {"q": "*:*", "fq": text}]) | {"df": "blurb"}
        counts.append(check(public, solr, params | rng.choice([{}, {}, {"q.op": "AND"}, {"sow": "true"}])))
    assert sum(0 < count < 400 for count in counts) >= 8


@pytest.mark.parametrize("parser", ["lucene", "edismax", "dismax"])
def test_scraps_of_syntax(public, solr, parser):
    rng = random.Random(parser)
    counts = []
    for _ in range(40):
        text = "".join(rng.choices(SCRAPS, k=rng.randint(1, 5))).strip() or "river"
        text = rng.choice([text, f"river {text}", f"{text} stone"])
        counts.append(check(public, solr, {"q": text, "defType": parser, "df": "blurb"}))
    assert sum(map(bool, counts)) >= 5


@pytest.mark.parametrize(
    "text",
    ["-genre:crime", "NOT genre:crime", "((-genre:crime))", "genre:(-crime -travel)", "-river", '"!!" -river'],
)
def test_a_negative_query_matches_the_rest(public, solr, text):
    assert 0 < check(public, solr, {"q": text, "df": "blurb"}) < 400
