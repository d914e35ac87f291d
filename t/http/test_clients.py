"""Solr's own clients, unmodified, against nginx.conf.example. java/Clients.java drives them in one JVM."""

import json
import socket
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from kazoo.client import KazooClient

from servers import distribution
from servers.process import ROOT, Process, free_port

GROUPS = "SELECT genre, COUNT(*) AS n, AVG(price) AS mean FROM books GROUP BY genre ORDER BY genre"
REVIEWS = 'export(reviews, q="*:*", fl="id,stars", sort="id asc")'
DRIVERS = pytest.mark.parametrize("driver", ["jdbc", "avatica"])


@pytest.fixture(scope="module")
def zookeeper(tmp_path_factory):
    """The address of an empty ZooKeeper."""
    solr, port, server = distribution.find(), free_port(), Process(tmp_path_factory.mktemp("zookeeper"))
    settings = server.folder / "zoo.cfg"
    settings.write_text(
        f"dataDir={server.folder}\nclientPort={port}\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\n"
    )
    server.spawn([solr.java, "-cp", solr.classpath, "org.apache.zookeeper.server.ZooKeeperServerMain", settings], {})
    server.wait_until(lambda: accepts(port), seconds=120, interval=0.1)
    yield f"127.0.0.1:{port}"
    server.kill()


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def nodes(zookeeper):
    client = KazooClient(zookeeper)
    client.start()
    yield client
    client.stop()
    client.close()


def publish(*arguments):
    return subprocess.run([ROOT / "scripts/publish-gateway", *arguments], capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def seen(gateway, zookeeper, tmp_path_factory):
    """What each step of Clients.java gave."""
    http2 = gateway.at("HTTP2").url
    jdbc_url = f"jdbc:solr://{zookeeper}/gateway?collection=books"
    assert publish(f"{zookeeper}/gateway", http2, "books").stdout.strip() == jdbc_url

    solr, report = distribution.find(), tmp_path_factory.mktemp("clients") / "seen.json"
    urls = [
        f"{http2}/books",
        f"{jdbc_url}&aggregationMode=facet&numWorkers=2",
        f"jdbc:avatica:remote:url={gateway.url}/avatica;serialization=json",
    ]
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=Asia/Kolkata", "-cp", solr.classpath]
    subprocess.run(
        [solr.java, *options, Path(__file__).parent / "java/Clients.java", report, *urls], check=True, timeout=300
    )
    return json.loads(report.read_text())


@pytest.fixture(scope="module")
def books(solr):
    return solr.request("books/select", {"q": "*:*", "rows": 400, "sort": "id asc"}).json()["response"]["docs"]


def column(rows, name):
    return [row[name] for row in rows]


def test_solr_stream(seen, gateway, solr):
    assert seen["solrj stream"] == solr.stream(REVIEWS, "reviews")
    assert seen["solrj sql"] == gateway.sql(GROUPS)
    assert 'the nearest is "stars"' in seen["solrj error"]


def test_the_stream_command(gateway, solr):
    installed = distribution.find()
    expression = 'search(books, q="*:*", fl="id,pages", sort="id asc", rows=$1)'
    command = [installed.folder / "bin/solr", "stream", "--execution", "remote", "--name", "books"]
    command += ["--solr-url", f"http://{gateway.at('HTTP2').address}", "--fields", "id,pages", expression, "3"]
    output = subprocess.run(command, env=installed.environment, capture_output=True, text=True, timeout=300)
    expected = solr.stream(expression.replace("$1", "3"))
    assert [line.split() for line in output.stdout.splitlines() if line] == [
        [row["id"], str(row["pages"])] for row in expected
    ], output.stderr


@DRIVERS
def test_statements(seen, gateway, solr, driver):
    reviews = solr.stream(REVIEWS, "reviews")
    assert seen[f"{driver} groups"] == gateway.sql(GROUPS)
    assert seen[f"{driver} reviews"] == [{"stars": None} | review for review in reviews]
    assert seen[f"{driver} max rows"] == seen[f"{driver} reviews"][:7]
    assert list(seen[f"{driver} no rows"]) == ["id", "pages", "price", "in_stock", "published", "published_on", "tags"]
    assert "prize" in seen[f"{driver} error"]


@DRIVERS
def test_database_metadata(seen, driver):
    def by_position(name):
        """Solr's driver does not use JDBC's labels."""
        return [list(row.values()) for row in seen[f"{driver} {name}"]]

    assert {"authors", "books", "library", "reviews"} <= {row[2] for row in by_position("tables")}
    assert [row[:4] for row in by_position("some tables")] == [[None, "solr", "books", "TABLE"]]
    assert ["solr", None] in by_position("schemas")
    assert by_position("catalogs") in ([], [[None]])


def test_jdbc_learns_solrs_version(seen, solr):
    assert seen["jdbc version"] == solr.request("admin/info/system").json()["lucene"]["solr-spec-version"]


def test_the_jdbc_password_stays_out_of_the_logs(seen, gateway):
    assert "s3cret" not in gateway.log()


def test_avatica_has_real_types(seen, books):
    assert list(seen["avatica no rows"].values()) == [
        "VARCHAR",
        "BIGINT",
        "DOUBLE",
        "BOOLEAN",
        "TIMESTAMP",
        "DATE",
        "ARRAY",
    ]
    assert seen["avatica prepared types"] == {"id": "VARCHAR", "pages": "BIGINT"}
    for row, book in zip(seen["avatica typed"], books, strict=True):
        assert all(row[name] == book.get(name) for name in ["id", "pages", "price", "in_stock"]), row
        assert set(row["tags"] or []) == set(book.get("tags", []))
        if "published" in book:
            assert datetime.fromisoformat(row["published"] + "Z") == datetime.fromisoformat(book["published"])
            assert row["published_on"] == book["published"][:10]
        else:
            assert row["published"] is row["published_on"] is None


def test_avatica_lists_columns_and_types(seen):
    columns = seen["avatica columns"]
    types = {row["COLUMN_NAME"]: row["DATA_TYPE"] for row in columns}
    expected = {"id": 12, "pages": -5, "price": 8, "in_stock": 16, "published": 93, "tags": 2003}
    assert expected.items() <= types.items()
    assert column(columns, "ORDINAL_POSITION") == list(range(1, len(columns) + 1))
    assert column(seen["avatica some columns"], "COLUMN_NAME") == ["author_id"]
    assert set(types.values()) <= set(column(seen["avatica type info"], "DATA_TYPE"))
    assert seen["avatica table types"] == [{"TABLE_TYPE": "TABLE"}]
    assert seen["avatica views"] == []


def test_avatica_binds_parameters(seen, books):
    def expected(genre):
        return [
            {"id": book["id"], "pages": book["pages"]}
            for book in books
            if (book.get("genre"), book.get("in_stock")) == (genre, True)
            and book.get("pages", 0) > 100
            and book.get("price", 99) < 40.5
            and book.get("published", "") >= "2001-02-03T04:05:06.789Z"
        ]

    assert seen["avatica parameter count"] == 5
    assert seen["avatica bound"] == expected("fiction") != []
    assert seen["avatica rebound"] == expected("poetry") != []
    assert seen["avatica bound wildcard"] == seen["avatica bound null"] == []
    assert "parameter 2" in seen["avatica unbound"]
    assert seen["avatica echo"] == [
        {"s": 'it\'s "é😀"\n?', "t": "2001-02-03 04:05:06.789", "d": "1960-02-29", "f": 2.9}
    ]


def test_avatica_makes_no_updates(seen):
    assert "only queries" in seen["avatica update"]


def test_publishing_again_replaces_the_tree(zookeeper, nodes):
    assert publish(f"{zookeeper}/a/b", "http://old.test:1/solr", "books", "authors").returncode == 0
    assert publish(f"{zookeeper}/a/b", "http://new.test:2/solr/", "books").returncode == 0
    assert nodes.get_children("/a/b/live_nodes") == ["new.test:2_solr"]
    assert nodes.get_children("/a/b/collections") == ["books"]


@pytest.mark.parametrize(
    ("chroot", "url", "name", "message"),
    [
        ("/solr", "http://gateway.test:1/solr", "books", "/solr is in use"),
        ("/solr/collections", "http://gateway.test:1/solr", "books", "is in use"),
        ("/", "http://gateway.test:1/solr", "books", "must end in a chroot"),
        ("/other", "gateway.test:1", "books", "http://HOST:PORT/solr"),
        ("/other", "http://gateway.test:1/solr", "../solr", "not the name of a collection"),
    ],
)
def test_publishing_is_refused(zookeeper, nodes, chroot, url, name, message):
    nodes.ensure_path("/solr/overseer")
    nodes.ensure_path("/solr/collections/books/state.json")
    refusal = publish(zookeeper + chroot, url, name)
    assert refusal.returncode == 1
    assert message in refusal.stderr
    assert nodes.get("/solr/collections/books/state.json")[0] == b""


def test_what_the_admin_ui_asks(gateway):
    assert "solrAdminApp" in gateway.request("/solr/").text
    assert gateway.request("js/angular/controllers/sqlquery.js").status == 200
    assert "books" in gateway.request("admin/collections", {"action": "LIST"}).json()["collections"]

    stamp = {"_": 1700000000000}
    stream = gateway.request("books/stream", {"expr": f'top(n=2, {REVIEWS}, sort="id desc")', "explain": True} | stamp)
    assert len(stream.tuples()) == 2
    explanation = stream.json()["explanation"]
    assert (explanation["functionName"], explanation["children"][0]["functionName"]) == ("top", "export")

    # The SQL screen adds a limit to whatever has none.
    for statement in ["SELECT id, rating FROM books", "SELECT id, rating FROM books;\n"]:
        rows = gateway.request("books/sql", {"stmt": f"{statement} limit 10"} | stamp).tuples()
        assert [list(row) for row in rows] == [["id", "rating"]] * 10
