"""Methods, bodies, paths and protocol versions."""

import http.client
import json
import socket
import subprocess
import urllib.parse

import pytest

from client import Response

BOOKS = 'export(books, q="*:*", fl="id,title", sort="id asc")'
REVIEWS = 'export(reviews, q="*:*", fl="id,book_id,reader,stars,ts", sort="id asc")'
COUNT = "SELECT COUNT(*) AS n FROM books"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
def server(module_nginx):
    return module_nginx("""
        upstream solr { server @SOLR@; solrstream_balancer; keepalive 4; }
        server {
            listen 127.0.0.1:@PORT@;
            listen 127.0.0.1:@PORT2@ http2;
            root @DIR@;
            solrstream_collections books reviews;
            client_max_body_size 4m;

            location /solr/    { solrstream /_solr/; }
            location = /stream { solrstream /_solr/; }
            location = /sql    { solrstream /_solr/; }
            location /small/   { solrstream /_solr/; client_max_body_size 1k; }
            location /frugal/  { solrstream /_solr/; solrstream_max_memory 1m; }
            location /_solr/   { internal; proxy_pass http://solr/solr/; }

            location /rewritten/ { rewrite ^/rewritten/(.*) /solr/$1 last; }
            location /tried/     { try_files $uri /solr/books/stream?$args; }
            location /named/     { try_files $uri @query; }
            location @query      { solrstream /_solr/; }
            location /paged/     { error_page 418 = @query; return 418; }
            location /if/        { solrstream /_solr/; if ($request_method) { add_header X-If yes; } }
            location /except/    { solrstream /_solr/; limit_except DELETE { allow all; } }
            location /guarded/   { auth_request /solr/books/stream; }
        }""")


@pytest.fixture(scope="module")
def books(solr):
    return solr.stream(BOOKS)


def curl(server, version, path, *options, body=None):
    """A request by curl, which speaks HTTP/2 and waits for "100 Continue"."""
    port = server.ports["PORT2" if version == "2" else "PORT"]
    flag = "--http2-prior-knowledge" if version == "2" else f"--http{version}"
    command = ["curl", "-s", "--noproxy", "*", flag, "-w", "\n%{http_code}", *options, f"127.0.0.1:{port}{path}"]
    output = subprocess.run(command, input=body, capture_output=True, timeout=60).stdout
    answer, _, status = output.rpartition(b"\n")
    return Response(int(status), None, answer)


def padded_form(size):
    """A form whose expression is whole only if the last byte arrives."""
    return urllib.parse.urlencode({"expr": BOOKS[:-1] + " " * size + ")"}).encode()


def test_get_and_post_agree_with_solr(server, books):
    assert server.request("books/stream", {"expr": BOOKS}).tuples() == books
    assert server.request("books/stream", form={"expr": BOOKS}).tuples() == books


def test_the_query_string_of_a_post_counts(server, books):
    assert server.request("books/stream", {"expr": BOOKS}, form={"indent": "true"}).tuples() == books
    assert server.request("books/stream", {"expr": BOOKS}, method="POST").tuples() == books


@pytest.mark.parametrize("path", ["/stream", "/solr/stream", "/solr/books/stream", "/solr/books/stream/"])
def test_paths_of_stream(server, books, path):
    assert server.request(path, {"expr": BOOKS}).tuples() == books


@pytest.mark.parametrize("path", ["/sql", "/solr/sql", "/solr/books/sql"])
def test_paths_of_sql(server, path):
    assert server.request(path, {"stmt": COUNT}).tuples() == [{"n": 400}]


@pytest.mark.parametrize("path", ["/solr/books/select", "/solr/books/update", "/solr/"])
def test_no_other_handler_is_served(server, path):
    reply = server.request(path, {"q": "*:*"})
    assert reply.status == 404
    assert reply.error()


def test_the_inner_location_is_closed_to_clients(server):
    assert server.request("/_solr/books/select", {"q": "*:*"}).status == 404


def test_the_example_proxies_the_rest_of_solr_only_for_the_trusted(gateway, public, books):
    assert gateway.request("books/select", {"q": "*:*"}).json()["response"]["numFound"] == 400
    assert public.request("books/select", {"q": "*:*"}).status == 404
    assert public.request("/").status == 404
    assert public.stream(BOOKS) == gateway.stream(BOOKS) == books


@pytest.mark.parametrize("place", ["rewritten", "tried", "named", "paged", "if", "except"])
def test_reached_indirectly(server, books, place):
    assert server.request(f"/{place}/books/stream", {"expr": BOOKS}).tuples() == books
    assert server.request(f"/{place}/books/stream", form={"expr": BOOKS}).tuples() == books


def test_a_subrequest_is_refused(server):
    assert server.request("/guarded/").status == 500
    assert "solrstream cannot answer a subrequest" in server.log()


@pytest.mark.parametrize("version", ["1.0", "1.1", "2"])
def test_a_streamed_answer(server, solr, version):
    reply = curl(server, version, "/solr/reviews/stream", "--data-urlencode", f"expr={REVIEWS}")
    assert reply.tuples() == solr.stream(REVIEWS, "reviews")


@pytest.mark.parametrize("size", [3000, 12_000, 900_000])
@pytest.mark.parametrize("framing", ["Transfer-Encoding:", "Transfer-Encoding: chunked"])
@pytest.mark.parametrize("version", ["1.1", "2"])
def test_a_large_form(server, books, version, framing, size):
    reply = curl(server, version, "/solr/books/stream", "-H", framing, "--data-binary", "@-", body=padded_form(size))
    assert reply.tuples() == books


@pytest.mark.parametrize("framing", ["Transfer-Encoding:", "Transfer-Encoding: chunked"])
def test_a_body_above_client_max_body_size(server, framing):
    reply = curl(server, "1.1", "/small/stream", "-H", framing, "--data-binary", "@-", body=padded_form(100_000))
    assert reply.status == 413
    assert "client_max_body_size" in reply.error()


def test_a_body_above_the_memory_limit(server):
    reply = server.request("/frugal/stream", body=padded_form(2_000_000), headers=FORM)
    assert reply.status == 413
    assert "solrstream_max_memory" in reply.error()


@pytest.mark.parametrize("content_type", ["application/json", "application/x-www-form-urlencodedx", None])
def test_a_body_that_is_no_form_is_refused(server, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    reply = server.request("books/stream", {"expr": BOOKS}, body="a=b", headers=headers)
    assert reply.status == 415
    assert "application/x-www-form-urlencoded" in reply.error()


def test_content_types_that_clients_send(server, books):
    with_charset = {"Content-Type": "Application/X-WWW-Form-Urlencoded; charset=UTF-8"}
    assert server.request("books/stream", form={"expr": BOOKS}, headers=with_charset).tuples() == books
    assert server.request("books/stream", {"expr": BOOKS}, headers={"Content-Type": "text/xml"}).tuples() == books


@pytest.mark.parametrize("method", ["PUT", "DELETE", "OPTIONS"])
def test_other_methods_are_refused(server, method):
    reply = server.request("books/stream", form={"expr": BOOKS}, method=method)
    assert (reply.status, reply.headers["Allow"]) == (405, "GET, HEAD, POST")
    assert "GET, HEAD or POST" in reply.error()


@pytest.mark.parametrize("header", [{"If-None-Match": "*"}, {"If-Match": '"x"'}, {"Range": "bytes=0-9"}], ids=str)
def test_conditions_and_ranges_do_not_apply(server, books, header):
    assert server.request("books/stream", {"expr": BOOKS}, headers=header).tuples() == books


def test_one_connection_serves_head_errors_and_streams(server):
    connection = http.client.HTTPConnection(server.address)
    connection.connect()
    first_socket = connection.sock
    answers = []
    for method, expression in [("HEAD", REVIEWS), ("GET", "nonsense("), ("HEAD", BOOKS), ("GET", REVIEWS)]:
        connection.request(method, "/stream?" + urllib.parse.urlencode({"expr": expression}))
        reply = connection.getresponse()
        assert reply.status == 200
        assert reply.headers["Content-Type"].startswith("application/json")
        answers.append(reply.read())
    assert connection.sock is first_socket
    connection.close()
    assert answers[0] == answers[2] == b""
    assert b"EXCEPTION" in answers[1]
    assert len(json.loads(answers[3])["result-set"]["docs"]) == 2501


def test_pipelined_requests(server):
    request = f"GET /sql?{urllib.parse.urlencode({'stmt': COUNT})} HTTP/1.1\r\nHost: x\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as client:
        client.sendall(f"{request}\r\n{request}\r\n{request}Connection: close\r\n\r\n".encode())
        assert client.makefile("rb").read().count(b'"n":400') == 3
