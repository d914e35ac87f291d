"""parseCSV reads a table as people save it, or says what is wrong with it."""

import pytest

from client import QueryError

ROWS = [{"city": "Oslo", "note": "cold, bright", "n": "1"}, {"city": "São Paulo", "n": "2"}]
CLEAN = 'city,note,n\nOslo,"cold, bright",1\nSão Paulo,,2'


def parse(gateway, text, function="parseCSV"):
    """One tuple a line, as cat() gives them."""
    escaped = (line.replace('"', '\\"') for line in text.split("\n"))
    tuples = ", ".join(f'tuple(file=t.csv, line="{line}")' if line.strip() else "tuple(file=t.csv)" for line in escaped)
    return gateway.stream(f"{function}(list({tuples}))")


def without_ids(rows):
    return [{name: value for name, value in row.items() if name != "id"} for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n") + ",,",
        "city;note;n\nOslo;cold, bright;1\nSão Paulo;;2",
        "sep=;\ncity;note;n\nOslo;cold, bright;1\nSão Paulo;;2",
        "city\tnote\tn\nOslo\tcold, bright\t1\nSão Paulo\t\t2",
        "city|note|n\nOslo|cold, bright|1\nSão Paulo||2",
        'city, note, n\nOslo, "cold, bright", 1\nSão Paulo, , 2',
        '"city","note","n"\n"Oslo","cold, bright","1"\n"São Paulo","","2"',
    ],
)
def test_a_saved_table_reads_like_a_clean_one(gateway, text):
    assert without_ids(parse(gateway, text)) == ROWS


def test_a_quoted_cell_holds_quotes_and_lines(gateway):
    assert parse(gateway, 'a,b\n"one\n\ntwo","say ""when"""\n\n5" disk,x') == [
        {"id": "t.csv_2", "a": "one\n\ntwo", "b": 'say "when"'},
        {"id": "t.csv_6", "a": '5" disk', "b": "x"},
    ]


def test_tsv_has_no_quoting(gateway):
    assert without_ids(parse(gateway, 'a\tb\n"x\ty, z"', "parseTSV")) == [{"a": '"x', "b": 'y, z"'}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Cities\n" + CLEAN, "line 2: found 3 cells, but the header on line 1 has 1; if that line is a title"),
        ("Cities,,\n" + CLEAN, "title"),
        ("Cities\ncity;n\nOslo;1", "title"),
        (CLEAN + "\nLima,dry", "t.csv, line 4: found 2 cells, but the header on line 1 has 3"),
        (CLEAN + '\nLima,"dry,3\nQuito,high,4', "line 4: a quote is never closed"),
        ("a,b,a\n1,2,3", 'two columns named "a"'),
        ("a,,c\n1,2,3", "column 2 has a value, but no name"),
        ("," * 5000 + "a\n1", "at most 4096 columns"),
    ],
)
def test_a_table_in_doubt_is_refused(gateway, text, message):
    with pytest.raises(QueryError, match=message):
        parse(gateway, text)


def test_the_text_must_be_in_the_field_line(gateway):
    assert '"line"' in gateway.error('parseCSV(export(books, q="*:*", fl="id", sort="id asc"))')
