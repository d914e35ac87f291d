"""Avatica's JSON protocol on the wire: frames, whose they are, and how long and how many are held."""

import uuid

import pytest

from mock_solr import cut, stall, wait_for

REVIEWS = "SELECT id, stars FROM reviews ORDER BY id"
POLICY = "solrstream_collections books reviews; solrstream_temp_path @DIR@/results;"


class AvaticaError(Exception):
    pass


class Connection:
    def __init__(self, server, path="avatica", headers=None, name=None):
        self.server, self.path, self.headers = server, path, headers
        self.name = name or str(uuid.uuid4())

    def ask(self, request, **fields):
        message = {"request": request, "connectionId": self.name} | fields
        reply = self.server.request(self.path, body=message, headers=self.headers)
        answer = reply.json()
        assert reply.status == (500 if answer["response"] == "error" else 200)
        if reply.status == 500:
            raise AvaticaError(answer["errorMessage"])
        return answer

    def run(self, sql, first=10, statement=None):
        """The statement's id and its first frame."""
        statement = statement or self.ask("createStatement")["statementId"]
        answer = self.ask("prepareAndExecute", statementId=statement, sql=sql, maxRowsInFirstFrame=first)
        return statement, answer["results"][0]["firstFrame"]

    def fetch(self, statement, offset, rows=10):
        return self.ask("fetch", statementId=statement, offset=offset, fetchMaxRowCount=rows)["frame"]

    def execute(self, sql, *values):
        handle = self.ask("prepare", sql=sql)["statement"]
        return self.ask("execute", statementHandle=handle, parameterValues=values)["results"][0]["firstFrame"]["rows"]


def files(server):
    return list((server.folder / "results").iterdir())


@pytest.fixture(scope="module")
def server(module_nginx):
    return module_nginx(
        f"""
        server {{
            listen 127.0.0.1:@PORT@ reuseport;
            listen 127.0.0.1:@PORT2@;
            add_header X-Worker $pid;
            {POLICY}
            location /solr/  {{ solrstream /_solr/; }}
            location /other/ {{ solrstream /_solr/; }}
            location /keyed/ {{ solrstream /_solr/; solrstream_caller $http_x_key; }}
            location /_solr/ {{ internal; proxy_pass http://@SOLR@/solr/; }}
        }}""",
        main="worker_processes 3;",
    )


@pytest.fixture
def connection(server):
    connection = Connection(server)
    yield connection
    connection.ask("closeConnection")


@pytest.fixture(scope="module")
def reviews(server):
    return [list(row.values()) for row in server.sql(REVIEWS)]


@pytest.mark.parametrize("size", [63, 64, 1250, 2499, 2500, 2501])
def test_frames_add_up_whichever_worker_serves_them(server, connection, reviews, size):
    assert len({server.query("echo(a)").headers["X-Worker"] for _ in range(20)}) > 1
    statement, frame = connection.run(REVIEWS, size)
    rows = frame["rows"]
    while not frame["done"]:
        assert len(frame["rows"]) == size
        frame = connection.fetch(statement, len(rows), size)
        assert frame["offset"] == len(rows)
        rows += frame["rows"]
    assert rows == reviews
    assert not files(server)


def test_a_frame_can_be_fetched_again_and_after_a_reload(server, connection, reviews):
    statement, _ = connection.run(REVIEWS)
    assert connection.fetch(statement, 130)["rows"] == reviews[130:140]
    server.reload()
    assert connection.fetch(statement, 130)["rows"] == reviews[130:140]
    with pytest.raises(AvaticaError, match="past the result's 2500 rows"):
        connection.fetch(statement, 2501)


def test_frames_of_wide_rows_are_cut_by_size(connection):
    wide = "x" * 100_000
    statement, frame = connection.run(f"SELECT id, '{wide}' FROM books ORDER BY id LIMIT 30", 1000)
    rows = frame["rows"]
    while not frame["done"]:
        assert len(frame["rows"]) <= 11
        frame = connection.fetch(statement, len(rows), 1000)
        rows += frame["rows"]
    assert rows == [[f"b{number:03}", wide] for number in range(30)]


def test_a_result_is_its_callers_alone(server, connection):
    statement, _ = connection.run(REVIEWS)
    strangers = [
        Connection(server),
        Connection(server, name=connection.name, headers={"Authorization": "Basic Ym9iOmJvYg=="}),
        Connection(server, "/other/avatica", name=connection.name),
        Connection(server.at("PORT2"), name=connection.name),
    ]
    for stranger in strangers:
        with pytest.raises(AvaticaError, match="no open result"):
            stranger.fetch(statement, 10)
        stranger.ask("closeStatement", statementId=statement)
        stranger.ask("closeConnection")
    assert len(connection.fetch(statement, 10)["rows"]) == 10


def test_the_operator_can_say_who_the_caller_is(server):
    ann = Connection(server, "/keyed/avatica", {"X-Key": "ann", "Authorization": "Bearer first"})
    statement, _ = ann.run(REVIEWS)
    with pytest.raises(AvaticaError, match="no open result"):
        Connection(server, ann.path, ann.headers | {"X-Key": "bob"}, ann.name).fetch(statement, 10)
    ann.headers["Authorization"] = "Bearer second"
    assert ann.fetch(statement, 10, 2500)["done"]


def test_statement_ids_follow_no_pattern(connection):
    ids = sorted(connection.ask("createStatement")["statementId"] for _ in range(20))
    assert len(set(ids)) == 20
    assert 0 < ids[0] < ids[0] + 2**28 < ids[-1] < 2**31


def test_closing_or_running_again_frees_the_result(server, connection):
    statements = [connection.run(REVIEWS)[0] for _ in range(4)]
    connection.ask("closeStatement", statementId=statements[0])
    connection.run("SELECT 1", statement=statements[1])
    for statement in statements[:2]:
        with pytest.raises(AvaticaError, match="no open result"):
            connection.fetch(statement, 10)
    assert len(files(server)) == 2
    connection.ask("closeConnection")
    assert not files(server)


def test_an_abandoned_result_expires(nginx):
    server = nginx.gateway(POLICY, http="solrstream_results_timeout 1s;")
    connection = Connection(server)
    statement, frame = connection.run(REVIEWS)
    assert not frame["done"]
    wait_for(lambda: not files(server))
    with pytest.raises(AvaticaError, match="solrstream_results_timeout"):
        connection.fetch(statement, 10)


def test_the_space_of_results_is_bounded_for_each_caller_and_for_all(nginx):
    server = nginx.gateway(POLICY, http="solrstream_results_max_size 1m;")
    large = f"SELECT id, '{'x' * 500}' FROM books"  # a fifth of that
    callers = [Connection(server, headers={"Authorization": f"Bearer {number}"}) for number in range(6)]
    for caller in callers[:5]:
        caller.run(large)
    with pytest.raises(AvaticaError, match="a quarter of solrstream_results_max_size"):
        callers[0].run(large)
    with pytest.raises(AvaticaError, match="gateway's open results need more than solrstream_results_max_size"):
        callers[5].run(large)
    assert len(files(server)) == 5
    callers[0].ask("closeConnection")
    callers[5].run(large)


def test_the_number_of_results_is_bounded(connection):
    two_rows = "SELECT 1 UNION ALL SELECT 2"
    for statement in range(1, 257):
        connection.run(two_rows, 1, statement)
    with pytest.raises(AvaticaError, match="too many results open"):
        connection.run(two_rows, 1)
    assert connection.run(two_rows, 2)[1]["done"]


def test_one_result_is_bounded_by_max_spill(nginx):
    server = nginx.gateway(f"{POLICY} solrstream_max_spill 10k;")
    with pytest.raises(AvaticaError, match="solrstream_max_spill"):
        Connection(server).run(REVIEWS)
    wait_for(lambda: not files(server))


@pytest.mark.parametrize(("fault", "message"), [(cut(0.97), "reviews"), (stall(0.97), "solrstream_timeout")])
def test_a_query_that_fails_late_gives_no_rows_and_leaves_no_file(nginx, mock, fault, message):
    mock.on("shard2.*/export", fault)
    server = nginx.gateway(f"{POLICY} solrstream_timeout 2s;", seed=mock.address)
    with pytest.raises(AvaticaError, match=message):
        Connection(server).run(REVIEWS)
    wait_for(lambda: not files(server))


def test_the_policy_holds(connection):
    assert [row[2] for row in connection.ask("getTables")["firstFrame"]["rows"]] == ["books", "reviews"]
    assert {row[2] for row in connection.ask("getColumns")["firstFrame"]["rows"]} == {"books", "reviews"}
    with pytest.raises(AvaticaError, match="authors"):
        connection.run("SELECT id FROM authors")


@pytest.mark.parametrize("text", ["*", "(fiction OR poetry)", "[a TO z]", "x' OR 'a' = 'a", "{!lucene}*:*", "${q}"])
def test_a_bound_string_is_data(connection, text):
    count = "SELECT COUNT(*) FROM books WHERE genre = ?"
    assert connection.execute(count, {"type": "STRING", "value": "fiction"}) != [[0]]
    assert connection.execute(count, {"type": "STRING", "value": text}) == [[0]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "parameter"),
        ([None], "parameter 1 is not set"),
        ([{"type": "LONG", "value": 1}] * 2, "parameter"),
        ([{"type": "LONG", "value": "1"}], "parameter 1"),
        ([{"type": "JAVA_SQL_DATE", "value": 2**62}], "parameter 1"),
        ([{"type": "BYTE_STRING", "value": "AA=="}], "BYTE_STRING"),
        ([7], "parameter 1"),
    ],
    ids=str,
)
def test_bad_parameters(connection, values, message):
    with pytest.raises(AvaticaError, match=message):
        connection.execute("SELECT ?", *values)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", "not JSON"),
        (b'{"request": "commit"', "not JSON"),
        (b"\n?org.apache.calcite.avatica.proto.Requests$OpenConnectionRequest", "serialization=json"),
        (b"[" * 100_000, "nested"),
        (b'{"request": "\\ud800\\u0041\\udc00"}', "Unicode"),
        (b'{"offset": 1e999}', "out of range"),
        (b"[]", '"request"'),
        (b'{"request": "fech", "connectionId": "c"}', 'the nearest is "fetch"'),
        (b'{"request": "fetch"}', '"connectionId"'),
        (b'{"request": "fetch", "connectionId": "c", "statementId": "1"}', '"statementId"'),
        (b'{"request": "fetch", "connectionId": "c", "statementId": 1, "offset": -1}', '"offset"'),
        (b'{"request": "prepare", "connectionId": "c", "sql": "SELECT\\nFROM"}', "line 2"),
        (b'{"request": "executeBatch", "connectionId": "c"}', "only queries"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_requests(server, body, message):
    reply = server.request("avatica", body=body)
    assert reply.status == 500
    assert message in reply.json()["errorMessage"]
