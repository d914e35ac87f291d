"""GraphML as networkx reads it, and shortest paths beside networkx's own."""

import random
from xml.etree import ElementTree

import networkx
import pytest

import load

ONE_HOP = 'nodes(emails, walk="p58@example.com->from", gather="to", trackTraversal=true, count(*), sum(bytes))'


def read_graph(gateway, expr, **params):
    reply = gateway.request("emails/graph", form={"expr": expr} | params)
    assert (reply.status, reply.headers.get_content_type()) == (200, "application/xml"), reply.text
    return networkx.parse_graphml(reply.body)


def test_the_graph_holds_the_nodes_of_the_stream(public):
    expr = f'nodes(emails, {ONE_HOP}, walk="node->from", gather="to", scatter="branches,leaves", avg(bytes))'
    nodes = public.stream(expr)
    graph = read_graph(public, expr, wt="xml")
    assert {node["level"] for node in nodes} == {0, 1, 2}
    assert set(graph.edges()) == {(ancestor, node["node"]) for node in nodes for ancestor in node["ancestors"]}
    assert dict(graph.nodes(data=True)) == {
        node["node"]: {key: value for key, value in node.items() if key not in ("node", "ancestors", "collection")}
        for node in nodes
    }


def test_edges_meet_their_nodes_across_collections(public):
    books = 'nodes(books, walk="3->author_id", gather="id", trackTraversal=true)'
    graph = read_graph(
        public, f'nodes(reviews, {books}, walk="node->book_id", gather="reader", scatter="branches,leaves")'
    )
    assert {level for _, level in graph.nodes(data="level")} == {0, 1, 2}
    assert networkx.descendants(graph, "books/3") == set(graph) - {"books/3"}


def test_names_stay_text(public):
    titles = public.stream('export(books, q="id:b??7 AND title:*", fl="id,title", sort="id asc")')
    roots = ",".join(row["id"] for row in titles)
    graph = read_graph(public, f'nodes(books, walk="{roots}->id", gather="title", trackTraversal=true)')
    assert set(graph.edges()) == {(row["id"], row["title"]) for row in titles}
    assert {"<b>&amp;</b>", "two\nlines", 'Say "when"'} < set(graph)


@pytest.mark.parametrize(("expr", "message"), [("nodes(emails", "expected"), ('tuple(a="b")', "the field node")])
def test_a_failure_is_no_graph(public, expr, message):
    reply = public.request("emails/graph", form={"expr": expr})
    error = ElementTree.fromstring(reply.body)
    assert (reply.status, error.tag) == (400, "error")
    assert message in error.text


@pytest.mark.parametrize(("to", "most_bytes"), [("to", 25000), ("cc", 40000), ("to", 90000)])
def test_shortest_paths(public, to, most_bytes):
    fq = f"bytes:[* TO {most_bytes}]"
    graph = networkx.DiGraph()
    for mail in public.stream(f'export(emails, q="{fq}", fl="from,{to}", sort="from asc")'):
        receivers = mail.get(to, [])
        graph.add_edges_from((mail["from"], one) for one in ([receivers] if to == "to" else receivers))
    rng = random.Random(most_bytes)
    lengths = set()
    for _ in range(15):
        start, goal = rng.sample(sorted(graph), 2)
        paths = list(networkx.all_shortest_paths(graph, start, goal)) if networkx.has_path(graph, start, goal) else []
        expected = sorted(path for path in paths if len(path) <= 7)
        found = public.stream(
            f'shortestPath(emails, from="{start}", to="{goal}", edge="from={to}", fq="{fq}", maxDepth=6)'
        )
        assert sorted(row["path"] for row in found) == expected
        lengths.update(map(len, expected))
    assert len(lengths) > 1


def test_a_long_path_needs_no_memory_for_each_request(nginx, solr):
    length, admin = 600, load.Solr(solr.url)
    admin.create("expr_chain", 1, {}, ({"id": str(n), "next_s": str(n + 1)} for n in range(length)))
    try:
        server = nginx.gateway("solrstream_collections *; solrstream_max_memory 1m;")
        expr = f'shortestPath(expr_chain, from=0, to={length}, edge="id=next_s", maxDepth={length})'
        assert server.stream(expr) == [{"path": [str(n) for n in range(length + 1)]}]
    finally:
        admin.call("admin/collections", action="DELETE", name="expr_chain")
