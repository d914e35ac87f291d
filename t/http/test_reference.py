"""The tables of functions: their examples hold, the reference shows them, and they cover Solr's names."""

import csv
import json

import pytest

import parity
import reference
from servers.nginx import MODULE
from servers.process import ROOT

FUNCTIONS = reference.read_functions(MODULE.with_name("list-functions"))
EXPRESSION_NAMES = [function.name for function in FUNCTIONS if function.kind != "sql"]

# Solr's functions that write, keep state in collections or jobs, or read the server's files.
NOT_BUILT = {
    "update",
    "delete",
    "commit",
    "topic",
    "priority",
    "daemon",
    "executor",
    "train",
    "model",
    "classify",
    "cat",
}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: f"{function.kind}/{function.name}")
def test_the_example_gives_its_result(gateway, function):
    assert function.signature and function.summary
    tuples = (gateway.sql if function.kind == "sql" else gateway.stream)(function.example)
    assert tuples
    if function.result:
        result = json.loads(function.result)
        values = [value for row in tuples for value in row.values()]
        assert parity.same(tuples, result, {}) or parity.same(values, [result], {}), json.dumps(tuples)


def test_the_pages_are_up_to_date():
    written = {path.name: path.read_text(encoding="utf-8") for path in reference.FOLDER.iterdir()}
    wanted = reference.pages(FUNCTIONS)
    stale = sorted(name for name in written.keys() | wanted.keys() if written.get(name) != wanted.get(name))
    assert not stale, "run `make reference`"


def test_each_name_of_solrs_is_built_or_listed():
    with (ROOT / "t/acceptance/functions.tsv").open() as table:
        names = {row["name"] for row in csv.DictReader(table, delimiter="\t")}
    assert names - set(EXPRESSION_NAMES) == NOT_BUILT


@pytest.mark.parametrize("name", sorted(NOT_BUILT))
def test_what_is_not_built_says_so(gateway, name):
    assert f"{name} is not available" in gateway.error(f"{name}(books)")


def test_plugins_lists_each_name_once(gateway):
    answer = gateway.request("books/stream", {"action": "plugins"})
    ((_, plugins),) = json.loads(answer.body, object_pairs_hook=list)
    assert sorted(name for name, _ in plugins) == sorted(set(EXPRESSION_NAMES))
