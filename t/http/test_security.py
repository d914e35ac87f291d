"""What the public endpoint refuses, and what stays refused where everything is allowed."""

import select
import socket

import pytest


def search(params):
    return f'search(books, fl="id", {params})' if "fl=" not in params else f"search(books, {params})"


def refusal(server, expr, **params):
    reply = server.query(expr, **params)
    assert reply.status == 403, reply.text
    return reply.error()


@pytest.fixture
def listener():
    """The address of a socket of our own, which nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
        assert not select.select([server], [], [], 0)[0]


CROSS = "{!join method=crossCollection fromIndex=books from=id to=id"


@pytest.mark.parametrize(
    "expr",
    [
        search('q="*:*", zkHost="@"'),
        search('q="*:*", shards="@/solr/books"'),
        search('q="*:*", books.shards="@/solr/books"'),
        search('q="*:*", solrConnection="http://@/solr"'),
        search(f'q="{CROSS} solrUrl=http://@/solr}}*:*"'),
        search(f'q="{CROSS} zkHost=$where}}*:*", where="@"'),
        search(f'q="{CROSS} ${{a}}Host=@}}*:*", a="zk"'),
        search(f'q="id:b001 OR {CROSS} zkHost=@ v=id:1}}"'),
        search('q="_query_:`\\u007b!join method=crossCollection \\u007akHost=@}*:*`"'),
        search(f'q="{{!bool must=$inner}}", inner="{CROSS} zkHost=@}}*:*"'),
        search(f'q="river", defType=edismax, qf=blurb, bq="{CROSS} zkHost=@}}*:*"'),
        search(f'''q="*:*", sort="query({CROSS} zkHost=@ v='*:*'}}) asc"'''),
        search('q="*:*", fl="id,more:[subquery]", more.q="*:*", more.shards="@/solr/books"'),
        'top(n=1, nodes(emails, walk="a->from", gather="to", zkHost="@"), sort="node asc")',
        'shortestPath(emails, from="a", to="b", edge="from=to", maxDepth=1, shards="@/solr/emails")',
    ],
)
def test_no_request_names_a_host(gateway, public, listener, expr):
    assert "may not name a host" in refusal(gateway, expr.replace("@", listener))
    refusal(public, expr.replace("@", listener))


@pytest.mark.parametrize(
    "expr",
    [
        'search(workers, q="*:*")',
        'search("books,workers", q="*:*")',
        'nodes(workers, walk="a->id", gather="id")',
        'shortestPath(workers, from="a", to="b", edge="id=id", maxDepth=1)',
        'significantTerms(workers, q="*:*", field="id")',
        'knnSearch(workers, id="a", qf="id")',
        'scoreNodes(tuple(node="a", collection="workers", field="id", n=add(1, 1)), termFreq="n")',
    ],
)
def test_other_collections_are_refused(public, expr):
    assert "workers" in public.error(expr)


@pytest.mark.parametrize(
    "param",
    [
        'qt="/update"',
        'shards.qt="/select"',
        'collection="authors"',
        'expr="tuple(a=1)"',
        'stream.body="x"',
        'json="{}"',
        'json.facet="{}"',
        "distrib=true",
        "timeAllowed=5",
        "expandMacros=true",
        'useParams="x"',
        "shards.tolerant=true",
    ],
)
def test_nothing_lifts_the_reserved_parameters(gateway, public, param):
    for server in (gateway, public):
        assert param.partition("=")[0] in refusal(server, search(f'q="*:*", {param}'))


@pytest.mark.parametrize(
    ("params", "what"),
    [
        ('q="*:*", debug=query', "debug"),
        ('q="*:*", facet=true', "facet"),
        ('q="*:*", wt=json', "wt"),
        ('q="{!frange l=1}pages"', "frange"),
        ('q="{!type=frange l=1 v=pages}"', "frange"),
        ('q="{!type=$p l=1}pages", p=frange', "frange"),
        ('q="{!${p} l=1}pages", p=frange', "frange"),
        ('q="*:*", fq="{!join from=id to=id}id:b001"', "join"),
        ('q="pages", defType=func', "func"),
        ('q="id:b001 OR {!term f=id v=b002}"', "nested query parser"),
        ('q="{!lucene}{!term f=id v=b002}"', "nested query parser"),
        ('q="_query_:`id:b001`"', "_query_"),
        ('q="\\u005fquery\\_:`id:b001`"', "nested query"),
        ('q="_val_:pages"', "_val_"),
        ('q="*:*", fq="{!tag=mine}genre:crime"', "tag"),
        ('q="river", defType=edismax, qf=blurb, uf="*"', "uf"),
        ('q="river", defType=edismax, qf=blurb, bf=pages', "bf"),
        ('q="{!edismax qf=blurb boost=pages}river"', "boost"),
        ('q="river", defType=edismax, qf=blurb, bq="{!func}pages"', "func"),
        ('q="river \\u005fval_:pages", defType=edismax, qf=blurb', "nested query parser"),
        ('q="{!knn f=vec topK=100001}[1,2,3,4]", fq="id:b001"', "topK"),
        ('q="*:*", fl="id,twice:sum(pages,pages)"', "a function"),
        ('q="*:*", fl="id,[docid]"', "a transformer"),
        ('q="*:*", sort="sum(pages,1) asc"', "a function"),
        ('q="genre:*tory"', "leading wildcard"),
        ('q="genre:(crime ?ravel)"', "leading wildcard"),
        ('q="genre:/cr.*/"', "regular expression"),
        ('q="genre:crome~1"', "fuzzy"),
        ('q="genre:crome^2~"', "fuzzy"),
        ('q="river^2*tone", defType=edismax, qf=blurb', "leading wildcard"),
        ('q="river\u2003*tone", defType=edismax, qf=blurb', "leading wildcard"),
        ('q="genre : /cr.*/", defType=edismax, qf=blurb', "regular expression"),
        ('q="rivr~", defType=edismax, qf=blurb', "fuzzy"),
    ],
)
def test_solr_syntax_lifts_these(gateway, public, params, what):
    message = refusal(public, search(params))
    assert what in message
    assert "solr_syntax" in message
    assert gateway.stream(search(params))


@pytest.mark.parametrize(
    "params", ['q="id:b001", df=_query_', 'q="x", defType=edismax, qf=_val_', 'q="{!field f=_query_}x"']
)
def test_a_magic_field_is_no_field(public, params):
    assert "not allowed as a field" in refusal(public, search(params))


@pytest.mark.parametrize(
    "params",
    [
        'q="genre:*"',
        'q="*"',
        'q="genre:c*i?e"',
        'q="blurb:`river stone`~2"',
        'q="river http://x/y/ ?", defType=edismax, qf=blurb',
    ],
)
def test_cheap_patterns_need_no_permission(public, params):
    assert public.stream(search(params))


def test_the_shards_fill_in_no_macro(public):
    """After the check, the text reads ${id}, which a shard would fill from the gateway's own request."""
    assert public.stream(search('q="{!term f=id v=$text}", text="${dollar}{none:b001}", dollar="$"')) == []


@pytest.mark.parametrize(
    "value", ["b001 OR id:b002", "*", "b00?", "[* TO *]", "{!lucene}*:*", "b001` OR `b002", "b001,b002"]
)
def test_a_node_is_data(public, value):
    assert public.stream(f'nodes(books, tuple(n="{value}"), walk="n->id", gather="author")') == []


def test_sql_checks_its_searches(public):
    for condition in ["_query_ = '({!frange l=1}pages)'", "_query_ = '(_val_:pages)'", "genre = '(/cr.*/)'"]:
        assert "solr_syntax" in public.error(stmt=f"SELECT id FROM books WHERE {condition}")
    assert "cannot name the field" in public.error(stmt="SELECT id FROM books WHERE genre = '(crime id:b001)'")
    assert "expected" in public.error(stmt="SELECT id FROM books WHERE genre = '(crime)) OR (*:*)'")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (f'q="{"(" * 5000}id:a{")" * 5000}"', "nested more than 200"),
        (f'q="{"${" * 5000}"', "nested more than 200"),
        (
            'q="${a0}", a9="xxxxxxxxxx", ' + ", ".join(f'a{n}="{f"${{a{n + 1}}}" * 10}"' for n in range(9)),
            "more than 16 MB",
        ),
        ('q="{!edismax qf=blurb bq=$q}river"', "nested more than 4"),
        ('fq="id:a", ' * 2048 + "rows=1", "at most 2048"),
    ],
    ids=["parentheses", "macros", "expansion", "references", "parameters"],
)
def test_a_short_text_cannot_grow_without_bound(public, params, message):
    assert message in public.error(search(params))
