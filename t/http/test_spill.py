"""Queries larger than their memory give the same answers, and leave nothing on the disk."""

import os
import resource
from pathlib import Path

import pytest

import parity
from client import ask
from mock_solr import wait_for

pytestmark = pytest.mark.usefixtures("events")

ALL = 'export(events, q="*:*", fl="id,user,tags,item,amount,ts", sort="id asc")'
OTHERS = 'select(export(events, q="*:*", fl="id,item", sort="id desc"), id as other, item)'
SORT = f'sort({ALL}, by="user desc")'
LARGE = {
    "sort": SORT,
    "top": f'top(n=20000, {ALL}, sort="item asc")',
    "groups": f'sort(hashRollup({ALL}, over="user,item", count(*), max(id), sum(amount)), by="max(id) asc")',
    "join": f'hashJoin({ALL.replace("*:*", "kind:buy")}, hashed={OTHERS}, on="item")',
    "outer join": f'outerHashJoin({ALL.replace("*:*", "kind:buy")}, hashed={OTHERS}, on="item")',
    "full join": """SELECT a.id, b.id FROM events a FULL JOIN events b
                    ON a.item = b.item AND a.user = b.user AND a.amount < b.amount ORDER BY 1, 2""",
    "anti join": """SELECT id FROM events a WHERE NOT EXISTS
                    (SELECT 1 FROM events b WHERE b.user = a.user AND b.amount > a.amount) ORDER BY id""",
    "distinct count": "SELECT flag, COUNT(DISTINCT id), SUM(DISTINCT item), COUNT(*) FROM events GROUP BY 1 ORDER BY 1",
    "distinct metric": f"rollup({ALL}, countDist(id), countDist(tags), count(*))",
    "percentile": """SELECT a.flag, PERCENTILE_CONT(0.3) WITHIN GROUP (ORDER BY a.amount * b.born)
                     FROM events a, authors b WHERE b.author_id < 9 GROUP BY 1 ORDER BY 1""",
    "long frames": """SELECT MAX(id) OVER w, SUM(item) OVER w, COUNT(DISTINCT id) OVER () FROM events
                      WINDOW w AS (ORDER BY amount, id ROWS BETWEEN 2 PRECEDING AND UNBOUNDED FOLLOWING)
                      ORDER BY id""",
    "window": "SELECT id, RANK() OVER (PARTITION BY flag ORDER BY item), SUM(delta) OVER () FROM events ORDER BY id",
}


def open_temporary_files(server):
    links = [link for pid in server.worker_pids() for link in Path(f"/proc/{pid}/fd").iterdir()]
    return [link for link in links if os.path.realpath(link).endswith("(deleted)")]


@pytest.fixture(scope="module")
def small(module_nginx):
    return module_nginx.gateway("solrstream_collections *; solrstream_max_memory 3m;")


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", LARGE)
def test_spilling_changes_no_answer(gateway, small, name, optimize):
    got, want = ask(small, LARGE[name], optimize=optimize), ask(gateway, LARGE[name])
    assert want
    if got != want:
        parity.compare(got, want, {})
    if not optimize:
        assert any("spilled" in step for step in ask(small, LARGE[name], optimize=False, explain="analyze"))
    wait_for(lambda: not open_temporary_files(small))


def test_more_runs_than_are_merged_at_once(gateway, cramped):
    pairs = f'hashJoin({ALL}, hashed={OTHERS}, on="item")'.replace("*:*", "flag:false")
    text = f'top(n=1, sort(cartesianProduct({pairs}, tags), by="tags asc"), sort="ts asc")'
    assert cramped.stream(text, optimize=False) == gateway.stream(text)


@pytest.mark.parametrize("limit", ["0", "100k"])
def test_the_limit_of_the_disk_is_named(nginx, limit):
    server = nginx.gateway(f"solrstream_collections *; solrstream_max_memory 2m; solrstream_max_spill {limit};")
    assert "solrstream_max_spill" in server.error(SORT, optimize=False)
    wait_for(lambda: not open_temporary_files(server))


def test_the_shards_sort_an_export_that_the_disk_will_not_hold(nginx, gateway):
    server = nginx.gateway("solrstream_collections *; solrstream_max_spill 100k;")
    text = 'export(events, q="*:*", fl="id,kind,user,tags,item,big,amount,level,ts", sort="ts desc, user asc, id asc")'
    assert any("spilled" in step for step in gateway.stream(text, explain="analyze"))
    assert server.stream(text) == gateway.stream(text) == gateway.stream(text, optimize=False)


def test_a_full_disk_is_an_error(nginx):
    server = nginx.gateway("solrstream_collections *; solrstream_max_memory 2m;")
    for pid in wait_for(server.worker_pids):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (300_000, 300_000))
    assert "disk for temporary files is full" in server.error(SORT, optimize=False)
    assert server.stream(SORT.replace("*:*", "item:7"))
