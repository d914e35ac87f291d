"""Walks and term statistics where they need several requests, on fields and defaults that the samples lack."""

import collections
import math
import random

import pytest

import load

NAME = "odd_terms"
DOCUMENTS = 3000
COLUMN_ONLY = {"indexed": False, "stored": False, "docValues": True}


def make_documents():
    rng = random.Random(1)
    for n in range(DOCUMENTS):
        words = {f"word{int(30000 ** rng.random())}" for _ in range(30)} | {f"only{n}x{k}" for k in range(6)}
        yield {"id": str(n), "number": n, "label": f" a,{n % 700}", "half": n % 2, "body": " ".join(words)}


@pytest.fixture(scope="module")
def documents(solr):
    admin = load.Solr(solr.url)
    fields = {
        "number": {"type": "pint", **COLUMN_ONLY},
        "label": {"type": "string", **COLUMN_ONLY},
        "half": "pint",
        "body": "text_general",
    }
    made = list(make_documents())
    admin.create(NAME, 2, fields, made)
    handler = {"name": "/select", "class": "solr.SearchHandler", "defaults": {"defType": "edismax", "qf": "body"}}
    admin.call(f"{NAME}/config", {"update-requesthandler": handler})
    yield made
    admin.call("admin/collections", action="DELETE", name=NAME)


def test_more_numbers_than_solr_takes_clauses(gateway, documents):
    roots = ",".join(str(n) for n in range(2500))
    nodes = gateway.stream(f'scoreNodes(nodes({NAME}, walk="{roots}->number", gather="label", count(*)))')
    assert {node["node"]: node["count(*)"] for node in nodes} == collections.Counter(
        doc["label"] for doc in documents[:2500]
    )
    assert {node["node"]: node["docFreq"] for node in nodes} == collections.Counter(doc["label"] for doc in documents)
    assert {node["numDocs"] for node in nodes} == {DOCUMENTS}


def test_strings_without_an_index(gateway, documents):
    start = f'export({NAME}, q="id:(5 6)", fl="label", sort="label asc")'
    nodes = gateway.stream(f'nodes({NAME}, {start}, walk="label->label", gather="id")')
    assert {node["node"] for node in nodes} == {doc["id"] for doc in documents if doc["number"] % 700 in (5, 6)}


@pytest.mark.parametrize("limit", [30, 12000])
def test_significant_terms_of_a_large_vocabulary(gateway, documents, limit):
    background = collections.Counter(word for doc in documents for word in doc["body"].split())
    foreground = collections.Counter(word for doc in documents if doc["half"] for word in doc["body"].split())
    scores = {
        word: (1 + math.log(count)) * (1 + math.log((DOCUMENTS + 1) / (background[word] + 1)))
        for word, count in foreground.items()
    }
    limits = f"limit={limit}, minDocFreq=1, maxDocFreq={DOCUMENTS}"
    terms = gateway.stream(f'significantTerms({NAME}, q="half:1", field="body", {limits})')
    assert [term["score"] for term in terms] == pytest.approx(sorted(scores.values(), reverse=True)[:limit], rel=1e-6)
    assert all(
        (term["foreground"], term["background"]) == (foreground[term["term"]], background[term["term"]])
        for term in terms
    )


def test_the_defaults_of_select_say_where_to_search(gateway, documents):
    found = gateway.stream(f'export({NAME}, q="only7x0 only8x0", fl="id", sort="id asc")')
    assert found == [{"id": "7"}, {"id": "8"}]


def test_a_default_parser_does_not_read_the_checked_query(gateway, documents):
    assert gateway.stream(f'search({NAME}, q="{{!term f=id}}7", fl="id")') == [{"id": "7"}]
