"""putCache() and its kin, across requests, workers and reloads."""

import pytest

ALLOWED = "solrstream_collections books; solrstream_allow shared_variables;"
POINTS = "transpose(matrix(sin(natural(60)), cos(scale(3, natural(60)))))"


@pytest.fixture(scope="module")
def server(module_nginx):
    return module_nginx.gateway(ALLOWED, http="solrstream_variables_size 1m;")


@pytest.mark.parametrize(
    ("value", "use"),
    [
        ('array(1, "é", true, null, array(2.5), array())', "v"),
        ("rows", "v"),
        (f'setColumnLabels(corr({POINTS}), array("a", "b"))', "array(v, getColumnLabels(v), corrPValues(v))"),
        ("derivative(loess(sin(natural(40)), bandwidth=0.5))", "predict(v, 3.3)"),
        (f"kmeans({POINTS}, 9)", "getCentroids(v)"),
        (f"knnRegress({POINTS}, natural(60), 3, manhattan())", "predict(v, array(0, 1))"),
        ("array(empiricalDistribution(sin(natural(60)), 4))", "cumulativeProbability(valueAt(v, 0), 0.2)"),
    ],
)
def test_a_later_request_reads_what_was_stored(server, value, use):
    rows = 'search(books, q="*:*", fl="id,price,published", sort="id asc", rows=3)'
    stored = server.stream(f"let(rows={rows}, v=putCache(kinds, k, {value}), tuple(a={use}, b=b))")
    assert stored[0]["a"]
    for _ in range(2):
        assert server.stream(f"let(v=getCache(kinds, k), w=putCache(kinds, k, v), tuple(a={use}, b=b))") == stored
    server.stream("removeCache(kinds, k)")
    assert server.stream("tuple(keys=listCache(kinds), v=getCache(kinds, k))") == [{"keys": []}]


def test_a_stored_matrix_outlasts_the_rounds_of_a_simulation(server):
    server.stream("let(a=putCache(rounds, m, matrix(array(1, 2))))")
    rounds = "monteCarlo(m=matrix(ones(20000)), add(rowCount(m), grandSum(getCache(rounds, m))), 40)"
    assert server.stream(f"let(a={rounds})") == [{"a": [4.0] * 40}]


def test_a_full_zone_refuses_and_keeps_the_old_value(server):
    server.stream("putCache(full, k, 1)")
    assert "solrstream_variables_size" in server.error("putCache(full, k, natural(200000))")
    assert "larger than 16777216 bytes" in server.error("putCache(full, k, natural(3000000))")
    assert server.stream("removeCache(full, k)") == [{"return-value": 1.0}]


def test_values_outlive_the_worker_that_stored_them(nginx):
    server = nginx.gateway(ALLOWED)
    server.stream("putCache(kept, line, regress(array(1, 2, 3), array(3, 5, 7)))")
    server.reload()
    assert server.stream("predict(getCache(kept, line), 10)") == [{"return-value": pytest.approx(21)}]


@pytest.mark.parametrize("expr", ["putCache(s, k, 1)", "getCache(s, k)", "removeCache(s, k)", "listCache()"])
def test_they_must_be_allowed(public, expr):
    response = public.query(expr)
    assert response.status == 403
    assert expr.partition("(")[0] in response.error()
