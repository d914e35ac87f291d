"""explain=true and action=plugins, which Solr's Admin UI and other tools read."""

from xml.etree import ElementTree

import pytest

PIPELINE = """top(n=1, sort="total desc", select(
  rollup(hashJoin(search(books, q="*:*", fl="id,author_id,pages", sort="id asc", rows=9),
      hashed=search(authors, q="*:*", fl="id,author_id", sort="id asc", rows=50), on="author_id"),
    over="author_id", sum(pages)),
  add(sum(pages), 1) as total))"""


def nodes(node):
    yield node
    for inner in node.get("children", []) + node.get("helpers", []):
        yield from nodes(inner)


def skeleton(node):
    return node["expressionType"], node["functionName"], [skeleton(child) for child in node.get("children", [])]


def test_the_tree_is_solrs_and_the_stream_still_runs(gateway, solr):
    ours, theirs = (server.query(PIPELINE, explain=True) for server in (gateway, solr))
    assert skeleton(ours.json()["explanation"]) == skeleton(theirs.json()["explanation"])
    assert ours.tuples() == gateway.stream(PIPELINE)


def test_each_node_has_what_the_admin_ui_draws(gateway):
    found = list(nodes(gateway.query(PIPELINE, explain=True).json()["explanation"]))
    for key in ("expressionNodeId", "expressionType", "functionName", "implementingClass", "expression"):
        assert all(isinstance(node[key], str) for node in found)
    assert len({node["expressionNodeId"] for node in found}) == len(found)
    assert {
        ("stream-decorator", 'top(n=1,sort="total desc",<stream>)'),
        ("sorter", "total desc"),
        ("metric", "sum(pages)"),
        ("evaluator", "add(sum(pages), 1)"),
    } <= {(node["expressionType"], node["expression"]) for node in found}


def test_an_explanation_comes_only_on_request(gateway):
    assert "explanation" not in gateway.query("add(1, 2)", explain=False).json()
    assert gateway.query("add(1, 2)", explain=True).json()["explanation"]["functionName"] == "add"
    assert "explain" in gateway.error("add(1, 2)", explain="plain")


@pytest.mark.parametrize("action", ["plugins", "PLUGINS"])
def test_plugins_come_as_json_or_xml(public, action):
    plugins = public.request("books/stream", {"action": action}).json()["plugins"]
    assert plugins["search"] == "solrstream.stream-source.search"
    as_xml = ElementTree.fromstring(public.request("books/stream", {"action": action, "wt": "xml"}).body)
    assert {each.get("name"): each.text for each in as_xml.find("lst[@name='plugins']")} == plugins


def test_another_action_is_refused(public):
    assert "plugin" in public.request("books/stream", {"action": "plugin"}).error()
