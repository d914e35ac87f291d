"""Each format is read back by a reader that is not ours, and must hold what the JSON answer holds."""

import csv
import http.client
import io
import json
import math
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from servers import distribution

AWKWARD = [
    *["", " ", " padded ", "a,b", "a;b|c", 'say "hi"', '"', "it's", "line\nbreak", "cr\rlf\r\n", "a\ttab", "a\\b"],
    *["<b>&amp;</b>", "]]>", "é 漢字 😀", "\u2028\ufeff\ufffd", "null", "x" * 30, "x" * 31, "x" * 159, "é," * 20_000],
]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\n=1", "＝1", '=HYPERLINK("x","y")', "-"]
INTEGERS = [0, 15, 16, 2047, 2048, 2**31, 2**56 - 1, 2**56, 2**63 - 1, -1, -(2**63)]
BOOKS = 'export(books, q="*:*", fl="id,title,pages,price,sold,in_stock,published,tags", sort="id asc")'
BAD = "div(1, 0)"


def literal(text):
    return 'val("' + text.replace('"', '\\"') + '")'


def texts(items):
    return "list(" + ", ".join(f"tuple(n=val({n}), text={literal(text)})" for n, text in enumerate(items)) + ")"


def numbered(count):
    return f"cartesianProduct(tuple(n=natural({count})), n)"


def failing_at(row):
    return f"select({numbered(row + 1)}, n, div(1, sub(n, {row})) as inverse)"


EXPRESSIONS = {
    "books": BOOKS,
    "text": texts(AWKWARD + FORMULAS),
    "integers": "list(" + ", ".join(f"tuple(n=val({n}))" for n in INTEGERS) + ")",
    "nested": "tuple(m=matrix(array(1, 2.5)), d=describe(array(1, 2, 4, 8)), a=array(array(), null), n=natural(40))",
    "names": "select(tuple(a=1), a as \"<k> & 'é'\")",
    "many-keys": "list(" + ", ".join(f"tuple(k{n % 1100}=x)" for n in range(2200)) + ")",
    "empty-tuple": "calc()",
    "no-tuple": "noop()",
    "large": numbered(30_000),
    "early-error": BAD,
    "late-error": failing_at(30_000),
}


def without_time(answer):
    answer.get("result-set", {}).get("docs", [{}])[-1].pop("RESPONSE_TIME", None)
    return answer


def assert_same_answer(got, want):
    """As text, since 1 == 1.0 == True. A late error cuts each format off at another row."""
    docs, wanted = (without_time(answer)["result-set"]["docs"] for answer in (got, want))
    if "EXCEPTION" in wanted[-1]:
        assert (len(docs) > 1) == (len(wanted) > 1)
        for each in (docs, wanted):
            del each[min(len(docs), len(wanted)) - 1 : -1]
    assert json.dumps(got, sort_keys=True) == json.dumps(want, sort_keys=True)


def from_xml(element):
    text = element.text or ""
    match element.tag:
        case "lst" | "response":
            return {child.attrib["name"]: from_xml(child) for child in element}
        case "arr":
            return [from_xml(child) for child in element]
        case "null":
            return None
    return {"str": str, "date": str, "long": int, "double": float, "bool": json.loads}[element.tag](text)


def read_xml(response):
    assert response.headers["Content-Type"].startswith("application/xml")
    return from_xml(ElementTree.fromstring(response.body))


def read_ndjson(response):
    assert response.headers["Content-Type"] == "application/x-ndjson"
    assert response.body.endswith(b"\n")
    lines = [json.loads(line) for line in response.body.splitlines()]
    head = lines.pop(0) if "explanation" in lines[0] else {}
    return head | {"result-set": {"docs": lines}}


def read_csv(response, delimiter=","):
    assert (response.status, response.headers["Content-Type"]) == (200, "text/csv;charset=utf-8"), response.text
    return list(csv.reader(io.StringIO(response.text, newline=""), delimiter=delimiter, strict=True))


READERS = {"json": lambda response: response.json(), "xml": read_xml, "ndjson": read_ndjson}


def test_json_holds_awkward_text(gateway):
    items = AWKWARD + FORMULAS + ["\0\1\x1f\x7f", "\ufffe\uffff"]
    assert [row["text"] for row in gateway.stream(texts(items))] == items


@pytest.mark.parametrize(("wt", "indent"), [("json", True), ("xml", False), ("xml", True), ("ndjson", True)])
@pytest.mark.parametrize("name", EXPRESSIONS)
def test_text_formats_agree_with_json(gateway, name, wt, indent):
    got = READERS[wt](gateway.query(EXPRESSIONS[name], wt=wt, indent=indent))
    assert_same_answer(got, gateway.query(EXPRESSIONS[name]).json())


@pytest.mark.parametrize("wt", READERS)
def test_text_formats_carry_the_explanation(gateway, wt):
    got = READERS[wt](gateway.query(BOOKS, wt=wt, indent=True, explain=True))
    assert got["explanation"] == gateway.query(BOOKS, explain=True).json()["explanation"]


def test_indented_json_has_a_line_for_each_value(gateway):
    response = gateway.query(EXPRESSIONS["nested"], indent="on", explain=True)
    assert response.text == json.dumps(response.json(), indent=2, separators=(",", ":")) + "\n"


def test_solrj_reads_javabin(gateway, tmp_path):
    requests = [{"expr": expr} for expr in EXPRESSIONS.values()] + [{"expr": BOOKS, "explain": True}]
    files = [tmp_path / f"{n}.javabin" for n in range(len(requests))]
    for file, request in zip(files, requests, strict=True):
        file.write_bytes(gateway.query(**request, wt="javabin").body)
    solr = distribution.find()
    java_home = solr.java_home or os.environ.get("JAVA_HOME")
    jars = [
        str(jar)
        for name in ("solr-solrj-*", "solr-api-*", "slf4j-api-*", "jackson-*")
        for jar in solr.folder.glob(f"server/**/{name}.jar")
    ]
    command = [Path(java_home, "bin/java") if java_home else "java", "-XX:TieredStopAtLevel=1", "-cp", ":".join(jars)]
    output = subprocess.run(
        [*command, Path(__file__).with_name("ReadWithSolrj.java"), *files], stdout=subprocess.PIPE, check=True
    )
    for read, request in zip(json.loads(output.stdout), requests, strict=True):
        # Only the streaming reader turns dates into the text that JSON has.
        assert len(read["streamed"]) == len(read["whole"]["result-set"]["docs"])
        assert_same_answer(read["whole"] | {"result-set": {"docs": read["streamed"]}}, gateway.query(**request).json())


def test_xml_spells_out_what_it_cannot_hold(gateway):
    (row, _) = read_xml(gateway.query(texts(["a\0b\x1f\ufffe\uffff"]), wt="xml"))["result-set"]["docs"]
    assert row["text"] == "a#0;b#31;#65534;#65535;"


def test_xml_and_csv_hold_numbers_that_json_cannot(gateway):
    expr = "tuple(a=sqrt(-1), b=recip(0), c=log(0))"
    row = read_xml(gateway.query(expr, wt="xml"))["result-set"]["docs"][0]
    assert math.isnan(row["a"]) and (row["b"], row["c"]) == (math.inf, -math.inf)
    assert read_csv(gateway.query(expr, wt="csv"))[1] == ["NaN", "Infinity", "'-Infinity"]


def test_an_unknown_format_is_named(gateway):
    assert 'the nearest is "javabin"' in gateway.error("echo(x)", wt="javabim")


@pytest.mark.parametrize("separator", ",;|\t")
@pytest.mark.parametrize("name", [name for name in EXPRESSIONS if "error" not in name and "tuple" not in name])
def test_raw_csv_agrees_with_json(gateway, name, separator):
    options = {"csv.raw": True, "csv.separator": separator}
    header, *lines = read_csv(gateway.query(EXPRESSIONS[name], wt="csv", **options), separator)
    for line, row in zip(lines, gateway.stream(EXPRESSIONS[name]), strict=True):
        cells = dict(zip(header, line, strict=True))
        for column, value in row.items():
            cell = cells.pop(column)
            assert (cell if isinstance(value, str) else json.loads(cell)) == value
        assert not any(cells.values())


def test_csv_keeps_formulas_as_text(gateway):
    harmless = [*AWKWARD, "-5", "+1.5e3", "a=b"]
    _, *lines = read_csv(gateway.query(texts(FORMULAS + harmless), wt="csv"))
    assert [text for _, text in lines] == ["'" + text for text in FORMULAS] + harmless


def test_csv_guards_the_header_too(gateway):
    assert read_csv(gateway.query('select(tuple(a=add(-1)), a as "@cmd")', wt="csv")) == [["'@cmd"], ["-1.0"]]


def test_csv_header_names_the_columns_of_every_row(gateway):
    response = gateway.query(f"list(calc(), tuple(a=x), tuple(b=y), tuple(c={literal('')}, a=z))", wt="csv")
    assert response.text == 'a,b,c\n,,\nx,,\n,y,\nz,,""\n'


def test_csv_has_no_empty_line_for_a_lone_null(gateway):
    assert gateway.query("list(calc(), tuple(a=x), calc())", wt="csv").text == 'a\n""\nx\n""\n'


def test_csv_columns_come_first_and_the_header_is_optional(gateway):
    options = {"csv.columns": "per(a,50), b", "csv.header": False}
    assert gateway.query("tuple(a=x, b=y)", wt="csv", **options).text == ",y,x\n"
    assert gateway.query("noop()", wt="csv", **{"csv.columns": "per(a,50), b"}).text == '"per(a,50)",b\n'


def test_sql_keeps_its_nulls_and_its_header_in_every_format(gateway):
    stmt = "SELECT id, price, CAST(published AS DATE) AS day FROM books WHERE id = '{}'"
    row = gateway.sql(stmt.format("b002"))[0]
    assert row["price"] is None
    assert read_ndjson(gateway.query(stmt=stmt.format("b002"), wt="ndjson"))["result-set"]["docs"][0] == row
    in_xml = read_xml(gateway.query(stmt=stmt.format("b002"), wt="xml"))["result-set"]["docs"][0]
    assert in_xml == row | {"day": row["day"] + "T00:00:00Z"}
    assert gateway.query(stmt=stmt.format("b002"), wt="csv").text == f"id,price,day\nb002,,{row['day']}\n"
    assert gateway.query(stmt=stmt.format("none"), wt="csv").text == "id,price,day\n"


def broken_answer(gateway, expr):
    with pytest.raises(http.client.IncompleteRead) as broken:
        gateway.query(expr, wt="csv")
    return broken.value.partial.decode()


def test_a_column_that_comes_too_late_for_the_header_breaks_the_answer(gateway):
    expr = f"list({numbered(100_000)}, tuple(late=x))"
    assert broken_answer(gateway, expr).startswith("n\n0\n1\n")
    lines = read_csv(gateway.query(expr, wt="csv", **{"csv.columns": "n,late"}))
    assert lines == [["n", "late"], *([str(n), ""] for n in range(100_000)), ["", "x"]]


def test_a_late_error_breaks_a_csv_answer(gateway):
    assert broken_answer(gateway, failing_at(100_000)).startswith("n,inverse\n0,")


@pytest.mark.parametrize(
    ("expr", "params", "status", "named"),
    [
        (BAD, {}, 400, "by zero"),
        (failing_at(5000), {}, 400, "by zero"),
        ('search(secrets, q="*:*")', {}, 403, "secrets"),
        ("echo(x)", {"csv.seperator": ";"}, 400, "csv.seperator"),
        ("echo(x)", {"csv.separator": "."}, 400, "csv.separator"),
        ("echo(x)", {"csv.raw": "maybe"}, 400, "csv.raw"),
        ("echo(x)", {"explain": True}, 400, "explain"),
        ("echo(x)", {"action": "plugins"}, 400, "only rows"),
    ],
)
def test_an_early_error_sets_the_status_of_a_csv_answer(public, expr, params, status, named):
    response = public.query(expr, wt="csv", **params)
    (header,), (message,) = csv.reader(io.StringIO(response.text))
    assert (response.status, header) == (status, "EXCEPTION")
    assert named in message
