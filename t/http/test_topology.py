"""Which node a shard is read from."""

import copy

import pytest

from client import Client
from mock_solr import answer, name_server

ANY = "solrstream_collections *;"
BOOKS = 'export(books, q="*:*", fl="id", sort="id asc")'


def with_upstream(nginx, upstream, http=""):
    return nginx(f"""
        {http}
        upstream solr {{ {upstream} }}
        server {{
            listen 127.0.0.1:@PORT@;
            location /solr/  {{ solrstream /_solr/; {ANY} }}
            location /_solr/ {{ internal; proxy_pass http://solr/solr/; }}
        }}""")


def shards_of_books(cluster):
    return cluster["collections"]["books"]["shards"]


def test_shards_are_read_from_their_node_not_from_the_seed(nginx, mock):
    mock.holders = [mock.node()]
    assert len(nginx.gateway(ANY, seed=mock.address).stream(BOOKS)) == 400
    assert len(mock.requests("/export", mock.holders[0])) == 3
    assert mock.requests(node=mock.seed) == mock.requests("admin/collections")


def test_without_the_balancer_everything_goes_to_the_upstream(nginx, mock):
    mock.holders = [mock.node()]
    assert len(with_upstream(nginx, f"server {mock.address};").stream(BOOKS)) == 400
    assert mock.holders[0].connections == 0


def test_a_replica_outside_the_networks_is_never_contacted(nginx, mock):
    mock.holders = [mock.node()]
    server = with_upstream(nginx, f"server {mock.address}; solrstream_balancer 127.1.0.0/16 ::1;")
    assert "books" in server.error(BOOKS)
    assert mock.holders[0].connections == 0
    assert f"replica address 127.0.0.1:{mock.holders[0].port} is outside the networks" in server.log()

    assert len(with_upstream(nginx, f"server {mock.address}; solrstream_balancer 127.0.0.0/8;").stream(BOOKS)) == 400


@pytest.mark.parametrize("seed_host", ["127.0.0.1", "localhost"])
def test_a_node_that_calls_itself_localhost(nginx, mock, seed_host):
    mock.holders = [mock.node()]
    mock.holders[0].host = "localhost"
    assert len(nginx.gateway(ANY, seed=f"{seed_host}:{mock.seed.port}").stream(BOOKS)) == 400
    assert len(mock.requests("/export", mock.holders[0])) == 3


def test_a_host_name_goes_to_the_resolver(nginx, mock):
    mock.holders = [mock.node(), mock.node()]
    mock.holders[0].host, mock.holders[1].host = "gone.test", "Solr-1.test"
    with name_server("solr-1.test") as address:
        server = nginx.gateway(ANY, seed=mock.address, http=f"resolver {address} ipv6=off;")
        assert [len(server.stream(BOOKS)) for _ in range(2)] == [400, 400]
    assert mock.holders[0].connections == 0


def test_a_host_name_without_a_resolver_is_explained_in_the_log(nginx, mock):
    mock.seed.host = "solr-1.test"
    server = nginx.gateway(ANY, seed=mock.address)
    assert "solr-1" not in server.error(BOOKS)
    assert 'host "solr-1.test": add that name as a "server" to upstream "solr", or define a "resolver"' in server.log()


@pytest.mark.parametrize(("field", "value"), [("state", "down"), ("state", "recovering"), ("live", False)])
def test_only_active_replicas_on_live_nodes_are_read(nginx, mock, field, value):
    unfit = mock.node()
    setattr(unfit, field, value)
    mock.holders = [unfit, mock.seed]
    server = nginx.gateway(ANY, seed=mock.address)
    assert [len(server.stream(BOOKS)) for _ in range(3)] == [400] * 3
    assert unfit.connections == 0


def test_a_shard_without_a_readable_replica_is_an_error(nginx, mock):
    mock.edit_cluster = lambda cluster: shards_of_books(cluster)["shard2"]["replicas"]["core_node0"].update(
        state="down"
    )
    message = nginx.gateway(ANY, seed=mock.address).error(BOOKS)
    assert "shard2" in message
    assert "books" in message


@pytest.mark.parametrize("state", ["inactive", "construction", "recovery"])
def test_shards_that_a_split_left_or_has_not_finished_are_not_read(nginx, mock, state):
    def add_copy(cluster):
        shards = shards_of_books(cluster)
        shards["shard1_0"] = copy.deepcopy(shards["shard1"]) | {"state": state}

    mock.edit_cluster = add_copy
    assert len(nginx.gateway(ANY, seed=mock.address).stream(BOOKS)) == 400


def test_cores_that_moved_are_found_again(nginx, mock):
    server = nginx.gateway(ANY, seed=mock.address)
    assert len(server.stream(BOOKS)) == 400
    mock.holders = [mock.node()]
    mock.on("_replica_", answer(404), node=mock.seed)
    assert len(server.stream(BOOKS)) == 400


def test_an_alias(gateway, solr):
    assert gateway.stream(BOOKS.replace("books", "library"), "library") == solr.stream(BOOKS)


def test_an_alias_of_an_alias_and_of_a_list(nginx, mock):
    mock.edit_cluster = lambda cluster: cluster["aliases"].update(everything="library,authors")
    assert len(nginx.gateway(ANY, seed=mock.address).stream(BOOKS.replace("books", "everything"))) == 400 + 42


def test_an_alias_gives_no_access_to_an_unlisted_target(nginx, mock):
    server = nginx.gateway("solrstream_collections library;", seed=mock.address)
    assert server.error(BOOKS.replace("books", "library"), "library")
    assert not mock.requests("/export")


def test_a_user_managed_core(nginx, user_managed):
    user_managed.create_core("parts")
    parts = [{"id": f"p{number:02}", "size_i": number % 3} for number in range(30)]
    assert Client(user_managed.url).request("parts/update", {"commit": True}, body=parts).status == 200

    server = nginx.gateway("solrstream_collections parts absent;", seed=user_managed.address)
    assert server.stream('export(parts, q="*:*", fl="id,size_i", sort="id asc")', "parts") == parts
    assert server.sql("SELECT size_i, COUNT(*) AS n FROM parts GROUP BY size_i ORDER BY size_i", "parts") == [
        {"size_i": size, "n": 10} for size in range(3)
    ]
    assert "absent" in server.error('export(absent, q="*:*", fl="id", sort="id asc")', "parts")
