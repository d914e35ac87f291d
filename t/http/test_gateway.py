"""The module inside a server whose settings were written for other traffic."""

import base64
import gzip
import json

import pytest

from client import Response
from mock_solr import answer, javabin

BOOKS = 'export(books, q="*:*", fl="id,title", sort="id asc")'
REVIEWS = 'export(reviews, q="*:*", fl="id,book_id,reader,stars", sort="id asc")'

CACHE = "proxy_cache pages; proxy_cache_valid any 1h; proxy_cache_key $uri; proxy_ignore_headers Cache-Control Vary;"
SETTINGS = {
    "proxy_cache": CACHE,
    "proxy_cache for POST": f"{CACHE} proxy_cache_methods POST; proxy_cache_lock on; proxy_cache_use_stale http_500;",
    "proxy_store": "root @DIR@/stored; proxy_store on;",
    "error_page": "proxy_intercept_errors on; error_page 404 500 502 504 =200 /other;",
    "rewrite": "rewrite ^/(?!solr/) /other last;",
    "if and return": 'if ($http_host = "") { return 403; }',
    "regex location": "location ~ (export|luke|collections)$ { return 403; }",
    "proxy_method": "proxy_method HEAD;",
    "proxy_set_body": "proxy_set_body other; proxy_pass_request_body off; proxy_pass_request_headers off;",
    "proxy_set_header": """proxy_set_header Host $http_host; proxy_set_header Content-Length "";
        proxy_set_header Content-Type text/plain; proxy_set_header Connection upgrade;""",
    "proxy_next_upstream": "proxy_next_upstream http_500 non_idempotent; proxy_next_upstream_tries 9;",
    "buffering": "proxy_buffer_size 1k; proxy_buffers 4 1k; proxy_limit_rate 1; proxy_request_buffering off;",
    "limit_rate": "limit_rate 1m;",
    "gunzip": "gunzip on; proxy_set_header Accept-Encoding gzip;",
    "sub_filter": "sub_filter_types *; sub_filter_once off; sub_filter river sea;",
    "addition": "addition_types *; add_before_body /other; add_after_body /other;",
    "body in a file": "client_body_in_file_only clean; sendfile on; tcp_nopush on;",
    "log_subrequest": "log_subrequest on; proxy_set_header X-Path $path_of; access_log paths.log paths;",
}


def start(nginx, seed, settings, outer="", inner=""):
    return nginx(f"""
        proxy_cache_path @DIR@/cache keys_zone=pages:1m;
        limit_req_zone $binary_remote_addr zone=rate:1m rate=1r/m;
        limit_conn_zone $binary_remote_addr zone=open:1m;
        map $uri $path_of {{ default "path $uri"; }}
        log_format paths $path_of;
        upstream solr {{ server {seed}; solrstream_balancer; keepalive 8; }}
        server {{
            listen 127.0.0.1:@PORT@;
            {settings}
            location /solr/  {{ solrstream /_solr/; solrstream_collections *; {outer} }}
            location /_solr/ {{ internal; proxy_pass http://solr/solr/; {inner} }}
            location /other  {{ return 200 other; }}
        }}""")


@pytest.mark.parametrize("name", SETTINGS)
def test_answers_and_errors_are_untouched(nginx, mock, solr, name):
    server = start(nginx, mock.address, SETTINGS[name])
    for expression in [BOOKS, BOOKS.replace("*:*", "genre:poetry"), REVIEWS]:
        assert server.stream(expression) == solr.stream(expression)
    assert {exchange.method for exchange in mock.exchanges} == {"POST"}
    assert not any("Accept-Encoding" in exchange.headers for exchange in mock.exchanges)
    assert any(exchange.is_reuse for exchange in mock.exchanges)

    mock.on("shard2.*/export", answer(500))
    assert "books" in server.error(BOOKS)
    assert not [path for folder in ("cache", "stored") for path in (server.folder / folder).rglob("*")]


def test_gzip(nginx, solr):
    server = start(nginx, "@SOLR@", "gzip on; gzip_types application/json; gzip_buffers 2 4k;")
    for expression in [BOOKS, REVIEWS]:
        reply = server.request("stream", {"expr": expression}, headers={"Accept-Encoding": "gzip"})
        assert reply.headers["Content-Encoding"] == "gzip"
        assert Response(200, None, gzip.decompress(reply.body)).tuples() == solr.stream(expression)


def test_stored_text_is_not_run_as_ssi(nginx, mock):
    document = {"id": "<!--# include virtual='/other' -->"}
    export = {"responseHeader": {"status": 0}, "response": {"numFound": 1, "docs": [document]}}
    mock.on("/export", answer(200, javabin(export)))
    assert start(nginx, mock.address, "ssi on; ssi_types *;").stream(BOOKS) == [document] * 3


def test_solr_sees_the_operators_headers_and_nothing_of_the_clients(nginx, mock):
    server = start(nginx, mock.address, "", inner='proxy_set_header Authorization "Basic b3BlcmF0b3I=";')
    private = dict.fromkeys(["Authorization", "Cookie", "Accept-Encoding", "X-Other", "Host"], "private")
    assert len(server.request("stream", form={"expr": BOOKS}, headers=private).tuples()) == 400
    for exchange in mock.exchanges:
        assert set(exchange.headers) == {"Host", "Authorization", "Content-Type", "Content-Length"}
        assert exchange.headers["Authorization"] == "Basic b3BlcmF0b3I="
        assert "private" not in json.dumps(exchange.headers.values())
        assert "expr" not in exchange.params


def test_a_variable_evaluated_for_solr_does_not_reach_the_clients_log(nginx):
    server = start(nginx, "@SOLR@", "proxy_set_header X-Path $path_of; access_log paths.log paths;")
    server.stream(BOOKS)
    server.stop()
    assert (server.folder / "paths.log").read_text() == "path /solr/books/stream\n"


def test_auth_basic(nginx):
    server = start(nginx, "@SOLR@", "auth_basic solr; auth_basic_user_file @DIR@/users;")
    (server.folder / "users").write_text("ann:{PLAIN}secret\n")
    credentials = {"Authorization": "Basic " + base64.b64encode(b"ann:secret").decode()}
    assert server.query(BOOKS).status == 401
    assert len(server.request("stream", form={"expr": BOOKS}, headers=credentials).tuples()) == 400


def test_auth_request(nginx):
    check = "auth_request /check; location = /check { if ($http_x_key != right) { return 403; } return 204; }"
    server = start(nginx, "@SOLR@", check)
    assert server.query(BOOKS).status == 403
    assert len(server.request("stream", form={"expr": BOOKS}, headers={"X-Key": "right"}).tuples()) == 400


def test_limits_count_a_query_once(nginx):
    server = start(nginx, "@SOLR@", "limit_req zone=rate burst=1 nodelay; limit_conn open 1;")
    assert [len(server.stream(BOOKS)) for _ in range(2)] == [400, 400]
    assert server.query(BOOKS).status == 503


def test_a_limit_in_the_inner_location_delays_nothing(nginx):
    server = start(nginx, "@SOLR@", "", outer="solrstream_timeout 20s;", inner="limit_req zone=rate burst=100;")
    assert [len(server.stream(BOOKS)) for _ in range(2)] == [400, 400]
