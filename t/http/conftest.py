"""Fixtures for tests against a real nginx and a real Solr. Each server starts when a test first asks for it."""

import contextlib
import os
import re
import shutil
import signal

import hypothesis
import pytest

from client import Client
from cramped import Cramped
from events import load_events
from mock_solr import MockSolr
from servers.nginx import HTTP2_OFFSET, PUBLIC_OFFSET, example_configuration
from servers.process import free_port
from servers.solr import ZOOKEEPER_OFFSET, Solr, load_collections
from watched_nginx import FRAME, WatchedNginx

GATEWAY = """
upstream solr {{ server {seed}; solrstream_balancer; keepalive 16; }}
{http}
server {{
    listen 127.0.0.1:@PORT@;
    location /solr/ {{ solrstream /_solr/; client_max_body_size 8m; {directives} }}
    location /_solr/ {{
        internal;
        proxy_pass http://solr/solr/;
        proxy_http_version 1.1;
        proxy_set_header Connection "";
    }}
}}
"""

hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("repeatable")

# Fixtures are torn down after an interrupt, but not after SIGTERM's default action.
signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextlib.contextmanager
def running_solr(tmp_path_factory, **options):
    node = Solr(tmp_path_factory.mktemp("solr"), free_port(ZOOKEEPER_OFFSET), **options)
    try:
        node.start()
        yield node
    finally:
        node.kill()
        shutil.rmtree(node.home, ignore_errors=True)


@pytest.fixture(scope="session")
def solr(tmp_path_factory):
    """A client of a SolrCloud with the small collections: the one at SOLR_URL, or else one of our own."""
    if url := os.environ.get("SOLR_URL"):
        yield Client(url)
        return
    with running_solr(tmp_path_factory, heap="1g") as node:
        load_collections(node.url, "small")
        yield Client(node.url)


@pytest.fixture(scope="session")
def two_nodes(tmp_path_factory):
    """An empty cluster apart from `solr`. The first node holds ZooKeeper; a test may stop and start the second."""
    with running_solr(tmp_path_factory) as first, running_solr(tmp_path_factory, joins=first) as second:
        yield first, second


@pytest.fixture(scope="session")
def user_managed(tmp_path_factory):
    """A Solr without ZooKeeper or cores: see its `create_core`."""
    with running_solr(tmp_path_factory, user_managed=True) as node:
        yield node


@pytest.fixture(scope="session")
def gateway(solr, tmp_path_factory):
    """The trusted endpoint of nginx.conf.example, where everything is allowed."""
    port = free_port(HTTP2_OFFSET, PUBLIC_OFFSET)
    ports = {"PORT": port, "HTTP2": port + HTTP2_OFFSET, "PUBLIC": port + PUBLIC_OFFSET}
    server = WatchedNginx(tmp_path_factory.mktemp("example"), example_configuration(port, solr.address), ports)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def public(gateway):
    """The public endpoint of nginx.conf.example: default settings and named collections."""
    return gateway.at("PUBLIC")


@pytest.fixture
def mock(solr):
    """Nodes in front of `solr` that fail to order."""
    with MockSolr(solr) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def events(solr):
    """The name of a collection that is large enough for every rule of the planner."""
    load_events(solr)
    return "events"


class NginxFactory:
    """Starts nginx from configuration text, and raises SetupError with nginx's message if it refuses it.

    @PORT@, @PORT2@ and so on become free ports, @DIR@ nginx's own folder and @SOLR@ the address of `solr`.
    """

    def __init__(self, request, tmp_path_factory):
        self._request = request
        self._folders = tmp_path_factory

    def __call__(self, http, main=""):
        """`http` is the inside of the http block, and `main` any directives before it."""
        text = FRAME.format(http=http, main=main)
        folder = self._folders.mktemp("nginx")
        ports = {name: free_port() for name in {"PORT", *re.findall(r"@(PORT\w*)@", text)}}
        values = {**ports, "DIR": folder}
        if "@SOLR@" in text:
            values["SOLR"] = self._request.getfixturevalue("solr").address
        for name, value in values.items():
            text = text.replace(f"@{name}@", str(value))
        server = WatchedNginx(folder, text, ports)
        self._request.addfinalizer(server.stop)
        return server

    def gateway(self, directives, seed="@SOLR@", http="", main=""):
        """The usual pair of locations, with `directives` in the outer one."""
        return self(GATEWAY.format(directives=directives, seed=seed, http=http), main)


@pytest.fixture
def nginx(request, tmp_path_factory):
    """An NginxFactory whose servers end with the test."""
    return NginxFactory(request, tmp_path_factory)


@pytest.fixture(scope="module")
def module_nginx(request, tmp_path_factory):
    """An NginxFactory whose servers end with the file of tests."""
    return NginxFactory(request, tmp_path_factory)


@pytest.fixture(scope="module")
def cramped(module_nginx):
    """A gateway that runs each query in as little memory as it can be run in."""
    return Cramped(module_nginx)


@pytest.fixture(autouse=True)
def _clean_logs():
    """Pins a crash or an alert in a shared nginx on the test that caused it."""
    yield
    for server in WatchedNginx.running:
        server.check_log()
