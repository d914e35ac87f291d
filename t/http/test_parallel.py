"""parallel() on Solr's workers and in the gateway: where it runs, and that the answer is the same."""

import random

import pytest

import load
import parity
from client import Client
from mock_solr import answer, healthy, javabin, wait_for

ALLOWED = "solrstream_collections *; solrstream_allow workers;"


def export(collection, fl, sort, keys, q="*:*"):
    return f'export({collection}, q="{q}", fl="{fl}", sort="{sort}", partitionKeys="{keys}")'


def parallel(stream, sort, workers=2):
    return f'parallel(workers, {stream}, workers={workers}, sort="{sort}")'


REVIEWS = export("reviews", "id,reader,stars,ts", "reader asc, id asc", "reader")
BY_READER = f'rollup({REVIEWS}, over="reader", count(*), sum(stars), avg(stars), max(stars))'
BOOKS = export("books", "id,author,price,tags,published", "author asc, id asc", "author", q="genre:`sci fi`")
AUTHORS = export("authors", "id,name,born", "name asc", "name")
ALL_AUTHORS = export("authors", "name,born", "name asc", "none")

ON_WORKERS = {
    "export": (REVIEWS, "reader asc, id asc"),
    "rollup": (BY_READER, "reader asc"),
    "having": (f"having({BY_READER}, gt(avg(stars), 3))", "reader asc"),
    "hashRollup": (
        f"hashRollup({export('books', 'id,author,pages', 'id asc', 'author')}, over=author, min(pages))",
        "author asc",
    ),
    "unique": (f"unique({REVIEWS}, over=reader)", "reader asc"),
    "sort": (f'sort({REVIEWS}, by="stars desc, id asc")', "stars desc, id asc"),
    "innerJoin": (f'innerJoin({BOOKS}, {AUTHORS}, on="author=name")', "published asc"),
    "outerHashJoin": (f'outerHashJoin({BOOKS}, hashed={ALL_AUTHORS}, on="author=name")', "id asc"),
}
HERE = {
    "missing-values": (
        f"rollup({export('books', 'author,price', 'author asc', 'author')}, over=author, avg(price))",
        "author asc",
    ),
    "missing-keys": (
        f"rollup({export('books', 'rating', 'rating asc', 'rating')}, over=rating, count(*))",
        "rating asc",
    ),
    "large-sums": (
        f"rollup({export('books', 'author,sold', 'author asc', 'author')}, over=author, sum(sold))",
        "author asc",
    ),
    "utf-16": (export("books", "id,title", "title asc, id asc", "id"), "title asc, id asc"),
    "unknown-to-solr": (f"rollup({REVIEWS}, over=reader, countDist(stars))", "reader asc"),
    "unwritable-query": (export("books", "id", "id asc", "id", q=r"title:back\`tick OR id:b00*"), "id asc"),
}


def assert_same(got, want):
    parity.compare(got, want, {})


@pytest.mark.parametrize("name", [*ON_WORKERS, *HERE])
def test_workers_run_what_they_get_right(nginx, mock, gateway, name):
    stream, sort = (ON_WORKERS | HERE)[name]
    server = nginx.gateway(ALLOWED, seed=mock.address)
    alone = gateway.stream(f'sort({stream}, by="{sort}")' if name in ON_WORKERS else stream)
    assert_same(server.stream(parallel(stream, sort, workers=3)), alone)
    ids = sorted(request.params["workerID"][0] for request in mock.requests("/stream"))
    assert ids == (["0", "1", "2"] if name in ON_WORKERS else [])


def test_map_reduce_groups_on_workers(nginx, mock, gateway):
    statement = (
        "SELECT reader, COUNT(*) AS n, SUM(liked) AS l, AVG(stars) AS a FROM reviews GROUP BY reader ORDER BY reader"
    )
    server = nginx.gateway(ALLOWED, seed=mock.address)
    assert_same(server.sql(statement, "reviews", aggregationMode="map_reduce", numWorkers=2), gateway.sql(statement))
    assert len(mock.requests("/stream")) == 2


def test_workers_need_permission(nginx, mock, gateway):
    server = nginx.gateway("solrstream_collections reviews;", seed=mock.address)
    assert_same(server.stream(parallel(BY_READER, "reader asc"), "reviews"), gateway.stream(BY_READER))
    assert not mock.requests("workers")


def test_the_worker_collection_must_be_published(nginx):
    server = nginx.gateway("solrstream_collections reviews; solrstream_allow workers;")
    assert "solrstream_collections" in server.error(parallel(BY_READER, "reader asc"), "reviews")


def test_shares_are_the_same_here_and_on_workers(solr, gateway, public):
    expression = parallel(f'top(n=4, {REVIEWS}, sort="stars desc, id asc")', "stars desc, id asc")
    assert gateway.stream(expression) == public.stream(expression) == solr.stream(expression)


def test_no_name_of_the_client_reaches_a_worker(nginx, mock):
    server = nginx.gateway(ALLOWED, seed=mock.address)
    renamed = f"select({REVIEWS}, reader as secret, stars)"
    assert "secret" in server.stream(parallel(f"rollup({renamed}, over=secret, sum(stars))", "secret asc"))[0]
    (text,) = {request.params["expr"][0] for request in mock.requests("/stream")}
    assert text.startswith("rollup(")
    assert "secret" not in text


def test_a_shard_that_is_lost_meanwhile_fails_the_query(nginx, mock):
    def lose_a_shard(cluster):
        for replica in cluster["collections"]["reviews"]["shards"]["shard2"]["replicas"].values():
            replica["state"] = "down"

    def work(exchange):
        mock.edit_cluster = lose_a_shard
        healthy(exchange)

    mock.on("/stream", work)
    server = nginx.gateway(ALLOWED, seed=mock.address)
    assert "shard2 of reviews has no active replica" in server.error(parallel(BY_READER, "reader asc"))


@pytest.mark.parametrize(
    "docs",
    [
        [],
        [{"reader": "u1"}],
        [{"EXCEPTION": "http://inside:8983 broke", "EOF": True}],
        [{"EOF": True}, {"reader": "u1"}],
    ],
)
def test_a_worker_that_does_not_finish_fails_the_query(nginx, mock, docs):
    mock.on("workers_shard2.*/stream", answer(200, javabin({"result-set": {"docs": docs}})))
    message = nginx.gateway(ALLOWED, seed=mock.address).error(parallel(BY_READER, "reader asc"))
    assert "shard2 of workers" in message
    assert "inside" not in message


def test_two_nodes(nginx, two_nodes):
    first, second = two_nodes
    cluster = load.Solr(first.url)
    fields = {"reader": "string", "stars": "pint", "ts": "pdate"}
    docs = [{name: doc[name] for name in ["id", *fields]} for doc in load.reviews(random.Random(1))]
    cluster.create("reviews", 2, fields, docs)
    cluster.create("workers", 2, {})
    server = nginx.gateway(ALLOWED, seed=first.address)

    want = server.stream(BY_READER, "reviews")
    assert sum(row["count(*)"] for row in want) == len(docs)
    for workers in range(1, 6):
        assert_same(server.stream(parallel(BY_READER, "reader asc", workers), "reviews"), want)
    for node in two_nodes:
        wait_for(lambda node=node: "workerID=" in (node.folder / "logs/solr.log").read_text())

    # A lone worker on the first node outlives the second, and Solr's own answer then lacks half the rows.
    cluster.call("admin/collections", action="CREATE", name="lone", numShards=1, createNodeSet=f"{first.address}_solr")
    expression = parallel(BY_READER, "reader asc", workers=1).replace("(workers,", "(lone,")
    assert_same(server.stream(expression, "reviews"), want)
    second.stop()
    try:
        assert "of reviews" in server.error(expression, "reviews")
        assert 0 < sum(row["count(*)"] for row in Client(first.url).stream(expression, "lone")) < len(docs)
    finally:
        second.start()
