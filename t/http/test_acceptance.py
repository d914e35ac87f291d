"""Runs the TOML cases through the example configuration, with the planner's rewrites and without."""

import tomllib

import pytest

import parity
from servers.process import ROOT

# Cases that must fail, and why.
SOLR_LOSES_KEYS = "the reference is Solr's own answer, which is wrong where on= has two names: see merging.toml"
EXPECTED_FAILURES = {
    "seed/sql-authors-in-stock": "the reference is Solr's own top ten, whose counts are too low: see sql-dialect.toml",
    "decorators/complement-other-names": SOLR_LOSES_KEYS,
    "decorators/intersect-duplicates-on-the-right": SOLR_LOSES_KEYS,
}


def marks(name):
    return [pytest.mark.xfail(reason=EXPECTED_FAILURES[name], strict=True)] if name in EXPECTED_FAILURES else []


FILES = sorted(ROOT.glob("t/acceptance/cases/*.toml")) + sorted(ROOT.glob("t/cases/*.toml"))

CASES = [
    pytest.param(
        case,
        id=f"{path.relative_to(ROOT / 't').parts[0]}/{path.stem}/{case['name']}",
        marks=marks(f"{path.stem}/{case['name']}"),
    )
    for path in FILES
    for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]
]


@pytest.mark.parametrize("params", [{}, {"optimize": "false"}], ids=["rewritten", "plain"])
@pytest.mark.parametrize("case", CASES)
def test_case(gateway, solr, case, params):
    try:
        parity.check(gateway.url, solr.url, case | {"params": params | case.get("params", {})})
    except (parity.Mismatch, parity.Refused) as fault:
        message = f"{type(fault).__name__}: {fault}\n{case.get('expr') or case['stmt']}"
        raise pytest.fail.Exception(message, pytrace=False) from None
