"""Bad configuration stops nginx from loading, with a message that says what and where."""

import pytest

from servers.process import SetupError

AUTHORS = 'export(authors, q="*:*", fl="id", sort="id asc")'
BOOKS = 'export(books, q="*:*", fl="id", sort="id asc")'

PARTS = {
    "upstream": "solrstream_balancer; keepalive 4;",
    "outer": "solrstream /_solr/;",
    "policy": "solrstream_collections books;",
    "inner": "location /_solr/ { internal; proxy_pass http://solr/solr/; }",
}
CONFIGURATION = """
upstream solr {{ server @SOLR@; {upstream} }}
server {{
    listen 127.0.0.1:@PORT@;
    location /solr/ {{ {outer} {policy} }}
    {inner}
}}
"""


def configuration(**parts):
    return CONFIGURATION.format(**PARTS | parts)


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("policy", "", 'no "solrstream_collections"'),
        ("policy", "solrstream_collections books,authors;", 'invalid value "books,authors"'),
        ("policy", "solrstream_collections logs_*;", 'invalid value "logs_*"'),
        ("policy", "solrstream_collections books; solrstream_collections *;", 'invalid value "*"'),
        ("policy", "solrstream_collections *; solrstream_allow write;", 'invalid value "write"'),
        ("policy", "solrstream_collections books; solrstream_allow solr_syntax;", 'must be "*"'),
        ("policy", "solrstream_collections books; solrstream_allow all;", 'must be "*"'),
        ("policy", "solrstream_max_memory lots;", 'invalid value "lots"'),
        ("policy", "solrstream_max_memory 0;", 'invalid value "0"'),
        ("policy", "solrstream_max_spill -1;", 'invalid value "-1"'),
        ("policy", "solrstream_caller $nobody$;", "invalid variable name"),
        ("policy", "solrstream_results_timeout 1m;", "is not allowed here"),
        ("policy", "solrstream_timeout soon;", 'invalid value "soon"'),
        ("policy", "solrstream_timeout 1s; solrstream_timeout 2s;", "is duplicate"),
        ("outer", "solrstream _solr/;", 'invalid value "_solr/"'),
        ("outer", "solrstream /_solr;", 'invalid value "/_solr"'),
        ("outer", "solrstream /_slor/;", '"solrstream /_slor/": this server has no prefix location'),
        ("outer", "solrstream /solr/;", 'must be "internal"'),
        ("outer", "solrstream /_solr/; proxy_pass http://solr;", "another content handler"),
        ("outer", "proxy_pass http://solr; solrstream /_solr/;", "another content handler"),
        ("inner", "location /_solr/ { proxy_pass http://solr/solr/; }", 'must be "internal"'),
        ("inner", "location /_solr/ { internal; }", 'must have a "proxy_pass"'),
        ("inner", "location /_solr/ { internal; proxy_pass http://solr$uri; }", "without variables"),
        ("inner", "location /_solr/ { internal; proxy_pass http://solr; rewrite ^ /x break; }", '"rewrite"'),
        ("upstream", "least_conn; solrstream_balancer;", "another balancing method"),
        ("upstream", "solrstream_balancer; least_conn;", "another balancing method"),
        ("upstream", "keepalive 4; solrstream_balancer;", 'must come before "keepalive"'),
        ("upstream", "solrstream_balancer 10.0.0/8;", 'invalid network "10.0.0/8"'),
    ],
)
def test_refused(nginx, part, text, message):
    with pytest.raises(SetupError, match=r"nginx\.conf:\d+") as refusal:
        nginx(configuration(**{part: text}))
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"upstream": ""},
        {"policy": "solrstream_collections authors; solrstream_collections books; solrstream_allow writes jobs;"},
        {"policy": "solrstream_collections *; solrstream_max_memory 2g; solrstream_timeout 0;"},
        {"inner": "location /_solr/ { internal; proxy_pass http://@SOLR@/solr/; }"},
        {"outer": "solrstream /_up/solr/;", "inner": "location /_up/ { internal; proxy_pass http://solr/; }"},
        {"inner": "location / { location /_solr/ { internal; proxy_pass http://solr/solr/; } }"},
    ],
    ids=str,
)
def test_accepted(nginx, parts):
    assert len(nginx(configuration(**parts)).stream(BOOKS)) == 400


def test_a_location_inherits_the_policy_or_replaces_it(nginx):
    server = nginx(
        "solrstream_collections books;"
        + configuration(
            policy="",
            inner=PARTS["inner"] + "location /other/ { solrstream /_solr/; solrstream_collections authors; }",
        )
    )
    assert len(server.stream(BOOKS)) == 400
    assert "authors" in server.error(AUTHORS)
    assert len(server.request("/other/stream", {"expr": AUTHORS}).tuples()) == 42
    assert "books" in server.request("/other/stream", {"expr": BOOKS}).error()


def test_only_a_listed_zk_host_is_accepted(nginx, mock):
    listed, other = mock.node(), mock.node()
    server = nginx.gateway(f"solrstream_collections books; solrstream_zk_host 127.0.0.1:{listed.port}/solr;")
    expression = 'export(books, q="*:*", fl="id", sort="id asc", zkHost="127.0.0.1:{}/solr")'
    assert len(server.stream(expression.format(listed.port))) == 400
    assert "zkHost" in server.error(expression.format(other.port))
    assert listed.connections == other.connections == 0
