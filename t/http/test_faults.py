"""Shards that fail, clients that leave or dawdle, and limits. A fault is an error, never a shorter answer."""

import http.client
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import mock_solr
from client import asking, read_answer
from mock_solr import answer, cut, invented_export, javabin, raw, stall, wait_for

ANY = "solrstream_collections *;"
BOOKS = 'export(books, q="*:*", fl="id,pages", sort="id asc")'
IDS = 'export(reviews, q="*:*", fl="id", sort="id asc")'
REVIEWS = 'export(reviews, q="*:*", fl="id,book_id,reader,stars", sort="id asc")'
BY_SELECT = {
    "search": 'search(books, q="*:*", fl="id,pages", sort="id asc", rows=400)',
    "cursor": 'export(items, q="*:*", fl="id,name", sort="id asc")',
}
FACET = 'facet(books, q="*:*", buckets="author", bucketSorts="count(*) desc", bucketSizeLimit=50, count(*))'
LAST_CHUNK = b"0\r\n\r\n"

BEFORE_THE_BODY = {
    "hang up": mock_solr.hang_up,
    "not HTTP": raw(b"hello\n" * 20),
    "head only": cut(0),
    "404": answer(404),
    "500": answer(500, b""),
    "503": answer(503),
}
IN_THE_BODY = {
    "empty": answer(200, b""),
    "HTML": answer(200),
    "cut": cut(0.5),
    "cut at the very end": cut(0.9999),
    "cut, with a last chunk": cut(0.5, then=LAST_CHUNK),
    "cut at the very end, with a last chunk": cut(0.9999, then=LAST_CHUNK),
    "bad chunk": cut(0.5, then=b"zz\r\n"),
    "corrupt": mock_solr.corrupt,
}
FAULTS = BEFORE_THE_BODY | IN_THE_BODY
SELECT_FAULTS = [cut(0.5, then=LAST_CHUNK), answer(500), mock_solr.partial_results]


def assert_shows_no_internals(message, mock):
    assert not any(text in message for text in ["127.0.0.1", str(mock.seed.port), "_replica_", "<html"]), message


def wait_for_exports(mock, count, state):
    wait_for(lambda: sum(getattr(each, state) for each in mock.requests("/export")) >= count)


@pytest.mark.parametrize("fault", [*FAULTS, "short of numFound"])
def test_a_failed_export_is_an_error_and_leaves_no_trace(nginx, mock, fault):
    server = nginx.gateway(ANY, seed=mock.address)
    mock.on("shard2.*/export", FAULTS.get(fault, mock_solr.drop_document))
    message = server.error(BOOKS)
    assert "books" in message
    assert_shows_no_internals(message, mock)

    mock.on("/export", mock_solr.healthy)
    assert len(server.stream(BOOKS)) == 400


@pytest.mark.parametrize("fault", [cut(0.97), cut(0.97, then=LAST_CHUNK), mock_solr.drop_document])
def test_an_export_that_fails_after_the_answer_has_begun(nginx, mock, fault):
    mock.on("shard2.*/export", fault)
    reply = nginx.gateway(ANY, seed=mock.address).query(REVIEWS)
    assert len(reply.body) > 32 * 1024
    assert_shows_no_internals(reply.error(), mock)


@pytest.mark.parametrize("fault", SELECT_FAULTS)
@pytest.mark.parametrize("source", BY_SELECT)
def test_a_failed_select_is_an_error(nginx, mock, source, fault):
    mock.on("shard1.*/select", fault)
    assert_shows_no_internals(nginx.gateway(ANY, seed=mock.address).error(BY_SELECT[source]), mock)
    assert mock.requests("shard1.*/select")


@pytest.mark.usefixtures("events")
def test_a_distributed_cursor_goes_on_after_a_short_page(nginx, mock):
    mock.on("/select", lambda exchange: exchange.send(200, exchange.ask_solr(rows=50).body))
    text = 'export(events, q="author_id:[1 TO 2]", fl="id", sort="tags asc")'
    found = mock.solr.request("/solr/events/select", form={"q": "author_id:[1 TO 2]", "rows": 0}).json()
    assert len(nginx.gateway(ANY, seed=mock.address).stream(text)) == found["response"]["numFound"] > 100


@pytest.mark.parametrize("fault", SELECT_FAULTS)
def test_a_failed_facet_is_computed_from_exports_or_is_an_error(nginx, mock, gateway, fault):
    server = nginx.gateway(ANY, seed=mock.address)
    mock.on("shard1.*/select", fault)
    assert server.stream(FACET) == gateway.stream(FACET)
    assert mock.requests("shard1.*/select")

    mock.on("shard1.*/export", answer(500))
    assert_shows_no_internals(server.error(FACET), mock)


@pytest.mark.parametrize("fault", ["hang up", "500", "HTML", "cut, with a last chunk"])
@pytest.mark.parametrize("path", ["admin/collections", "admin/luke"])
def test_failed_metadata_is_an_error_and_is_not_remembered(nginx, mock, path, fault):
    server = nginx.gateway(ANY, seed=mock.address)
    mock.on(path, FAULTS[fault])
    assert_shows_no_internals(server.error(BOOKS), mock)

    mock.on(path, mock_solr.healthy)
    assert len(server.stream(BOOKS)) == 400


def test_a_failed_shard_fails_sql(nginx, mock):
    mock.on("shard2.*/(export|select)", cut(0.5))
    server = nginx.gateway(ANY, seed=mock.address)
    for optimize in (True, False):
        assert "books" in server.error(stmt="SELECT author, COUNT(*) FROM books GROUP BY author", optimize=optimize)


def test_solrs_own_message_goes_to_the_log_only(nginx, mock):
    text = f"Error from server at http://{mock.address}/solr/books_shard2_replica_n4: disk\nfull"
    mock.on("shard2.*/select", answer(500, javabin({"responseHeader": {"status": 500}, "error": {"msg": text}})))
    server = nginx.gateway(ANY, seed=mock.address)
    assert_shows_no_internals(server.error(BY_SELECT["search"]), mock)
    assert any("disk" in line and "full" in line for line in server.log().splitlines())


def test_a_node_that_is_down(nginx, mock):
    mock.holders = [mock.node(refusing=True)]
    assert_shows_no_internals(nginx.gateway(ANY, seed=mock.address).error(BOOKS), mock)


def test_a_seed_that_is_down(nginx, mock):
    down = f"127.0.0.1:{mock.node(refusing=True).port}"
    assert_shows_no_internals(nginx.gateway(ANY, seed=down).error(BOOKS), mock)
    assert len(nginx.gateway(ANY, seed=f"{down}; server {mock.address}").stream(BOOKS)) == 400


@pytest.mark.parametrize("fraction", [None, 0.5])
def test_a_silent_shard_runs_into_proxy_read_timeout(nginx, mock, fraction):
    mock.on("shard2.*/export", stall(fraction))
    assert "books" in nginx.gateway(ANY, seed=mock.address, http="proxy_read_timeout 300ms;").error(BOOKS)


@pytest.mark.parametrize("fault", BEFORE_THE_BODY)
def test_a_replica_that_fails_before_its_first_byte_is_replaced(nginx, mock, solr, fault):
    mock.holders = [mock.node(), mock.node()]
    for shard in (1, 2, 3):
        mock.on(f"shard{shard}.*/export", BEFORE_THE_BODY[fault], times=1)
    assert nginx.gateway(ANY, seed=mock.address).stream(BOOKS) == solr.stream(BOOKS)
    assert len(mock.requests("/export")) == 6


def test_replicas_that_refuse_connections_are_replaced(nginx, mock):
    mock.holders = [mock.node(refusing=True), mock.seed, mock.node(refusing=True)]
    server = nginx.gateway(ANY, seed=mock.address)
    assert [len(server.stream(BOOKS)) for _ in range(3)] == [400] * 3


@pytest.mark.parametrize("framing", [mock_solr.healthy, mock_solr.with_length, mock_solr.in_chunks_of(3)])
def test_connections_are_reused(nginx, mock, solr, framing):
    mock.holders = [mock.node()]
    mock.on("", framing)
    server = nginx.gateway(ANY, seed=mock.address)
    for expression in [BOOKS, BY_SELECT["search"]] * 3:
        assert server.stream(expression) == solr.stream(expression)
    assert mock.holders[0].connections <= 3


def test_a_stale_connection_is_replaced(nginx, mock):
    mock.on("", mock_solr.hang_up_if_reused)
    server = nginx.gateway(ANY, seed=mock.address)
    assert [len(server.stream(BOOKS)) for _ in range(3)] == [400] * 3
    assert any(exchange.is_reuse for exchange in mock.requests("/export"))


@pytest.mark.parametrize("header", ["Location: http://127.0.0.1:{port}/solr/x", "X-Accel-Redirect: /_solr/moved"])
def test_no_redirect_is_followed(nginx, mock, header):
    elsewhere = mock.node()
    mock.on("/export", answer(302, headers=[header.format(port=elsewhere.port)]))
    assert "books" in nginx.gateway(ANY, seed=mock.address).error(BOOKS)
    assert elsewhere.connections == 0
    assert not mock.requests("moved")


def test_all_shards_are_asked_at_once(nginx, mock):
    mock.on("/export", stall())
    with asking(nginx.gateway(ANY, seed=mock.address), BOOKS) as connection:
        wait_for_exports(mock, 3, "stalled")
        mock.released.set()
        assert len(read_answer(connection).tuples()) == 400


@pytest.mark.parametrize("fraction", [None, 0.97])
def test_the_timeout_ends_the_answer_and_the_shard_requests(nginx, mock, fraction):
    mock.on("/export", stall(fraction))
    assert "solrstream_timeout" in nginx.gateway(f"{ANY} solrstream_timeout 1s;", seed=mock.address).error(REVIEWS)
    wait_for_exports(mock, 2, "abandoned")


@pytest.mark.parametrize("fraction", [None, 0.97])
def test_a_client_that_leaves_ends_the_shard_requests(nginx, mock, fraction):
    mock.on("/export", stall(fraction))
    with asking(nginx.gateway(ANY, seed=mock.address), REVIEWS):
        wait_for_exports(mock, 2, "stalled")
    wait_for_exports(mock, 2, "abandoned")


def test_an_http2_client_that_leaves_ends_the_shard_requests(nginx, mock):
    mock.on("/export", stall(0.97))
    server = nginx(f"""
        server {{
            listen 127.0.0.1:@PORT@ http2;
            location /solr/  {{ solrstream /_solr/; {ANY} }}
            location /_solr/ {{ internal; proxy_pass http://{mock.address}/solr/; }}
        }}""")
    command = ["curl", "-s", "--noproxy", "*", "--http2-prior-knowledge", "--data-urlencode", f"expr={REVIEWS}"]
    with subprocess.Popen([*command, f"{server.url}/stream"], stdout=subprocess.DEVNULL) as client:
        try:
            wait_for_exports(mock, 2, "stalled")
        finally:
            client.kill()
    wait_for_exports(mock, 2, "abandoned")


def test_a_client_that_does_not_read_holds_the_shards_back(nginx, mock):
    rows = 30_000
    mock.on("/export", invented_export(rows))
    with asking(nginx.gateway(ANY, seed=mock.address), IDS) as connection:

        def sent():
            return [export.bytes_sent for export in mock.requests("/export")]

        def is_at_rest():
            before = sent()
            time.sleep(0.3)
            return len(before) == 2 and all(before) and before == sent()

        wait_for(is_at_rest)
        assert max(sent()) < rows * 1000
        assert len(read_answer(connection).tuples()) == 2 * rows


@pytest.mark.parametrize(
    "limit", ["solrstream_timeout 0; send_timeout 300ms;", "solrstream_timeout 1s; send_timeout 1s; limit_rate 1k;"]
)
def test_a_client_that_never_takes_the_answer_is_dropped(nginx, mock, limit):
    mock.on("/export", invented_export(20_000))
    server = nginx.gateway(f"{ANY} {limit}", seed=mock.address)
    with asking(server, IDS) as connection:
        wait_for(lambda: "client timed out" in server.log())
        wait_for_exports(mock, 2, "abandoned")
        with pytest.raises((http.client.HTTPException, ConnectionError)):
            read_answer(connection)


@pytest.mark.parametrize("timeout", ["300s", "0"])
def test_a_reload_lets_a_query_finish(nginx, mock, timeout):
    mock.on("/export", stall(0.5))
    server = nginx.gateway(f"{ANY} solrstream_timeout {timeout};", seed=mock.address)
    with asking(server, REVIEWS) as connection:
        wait_for_exports(mock, 2, "stalled")
        server.reload()
        mock.released.set()
        assert len(read_answer(connection).tuples()) == 2500
    wait_for(lambda: "exited with code 0" in server.log())


def test_many_clients_of_which_some_leave(nginx, solr):
    server = nginx.gateway(ANY)
    expected = solr.stream(REVIEWS, "reviews")

    def ask(number):
        with asking(server, REVIEWS) as connection:
            time.sleep(number % 7 / 1000)
            return number % 2 == 0 or read_answer(connection).tuples() == expected

    with ThreadPoolExecutor(12) as clients:
        assert all(clients.map(ask, range(60)))
