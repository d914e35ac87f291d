"""Includes point one way, are written from the root, and bring nginx's headers only into the glue."""

import re

import pytest

from servers.process import ROOT

CORE = ["engine/core/"]
SOLR = ["engine/solr/", *CORE]
PLAN = ["engine/plan/", *SOLR]
GLUE = ["nginx/", "engine/engine.h"]

# What the files under each prefix may include. The first prefix that matches holds.
MAY_INCLUDE = {
    "engine/core/": CORE,
    "engine/solr/": SOLR,
    "engine/plan/": PLAN,
    "engine/format/": ["engine/format/", *CORE],
    "engine/expr/": ["engine/expr/", *PLAN],
    "engine/sql/": ["engine/sql/", *PLAN],
    "engine/avatica/": ["engine/avatica/", "engine/sql/sql.h", "engine/format/", *PLAN],
    "engine/exec/": ["engine/exec/", "engine/format/", *PLAN],
    "engine/": ["engine/"],
    "evaluators/": ["evaluators/", *CORE],
    "nginx/": GLUE,
    "ngx_http_solrstream_module.c": GLUE,
}


def faults(name, text):
    allowed = next(targets for prefix, targets in MAY_INCLUDE.items() if name.startswith(prefix))
    for bracket, header in re.findall(r'(?m)^\s*#\s*include\s*(["<])([^">]+)', text):
        if bracket == '"' or header.startswith(tuple(MAY_INCLUDE)):
            if ".." in header or not header.startswith(tuple(allowed)):
                yield f"{name} includes {header}, but may include only {', '.join(allowed)}"
        elif header.startswith(("ngx_", "nginx.h")) and "nginx/" not in allowed:
            yield f"{name} includes {header}, but only the glue may see nginx"


def test_includes_point_one_way():
    paths = [
        *ROOT.glob("*.c"),
        *(path for top in ("engine", "evaluators", "nginx") for path in (ROOT / top).rglob("*")),
    ]
    sources = [path for path in paths if path.suffix in (".c", ".cc", ".h")]
    assert sources
    found = [fault for path in sources for fault in faults(str(path.relative_to(ROOT)), path.read_text())]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("engine/core/value.c", '"engine/plan/plan.h"'),
        ("engine/core/value.c", '"value.h"'),
        ("engine/core/value.c", '"engine/core/../plan/plan.h"'),
        ("engine/sql/parse.c", "<engine/exec/sort.h>"),
        ("engine/engine.c", '"evaluators/evaluators.h"'),
        ("evaluators/math.c", "<ngx_core.h>"),
        ("nginx/fetch.c", '"engine/solr/topology.h"'),
    ],
)
def test_a_wrong_include_is_noticed(name, header):
    assert list(faults(name, f"#include {header}\n"))
