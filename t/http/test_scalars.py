"""The scalar, text and date evaluators on many random operands, and on input that could stall a worker."""

import datetime
import decimal
import functools
import operator
import random

import pytest

EXACT = decimal.Context(prec=5000, Emin=-999_999, Emax=999_999)


def random_number(rng):
    while True:
        number = rng.choice(
            [
                rng.randrange(-50, 50),
                rng.randrange(-(2**63), 2**63) >> rng.randrange(40),
                rng.choice([2**63 - 1, -(2**63), 2**53 + 1, 10**18, 5e-324, 1.7976931348623157e308, 0.5, 2.5e-5]),
                round(rng.uniform(-1000, 1000), rng.randrange(8)),
                rng.uniform(-1, 1) * 10.0 ** rng.randrange(-20, 20),
                rng.uniform(-1, 1) * 10.0 ** rng.randrange(-300, 300),
            ]
        )
        if number:
            return number


def evaluate(server, calls):
    """The value of each call, with the infinities that JSON spells as strings."""
    (row,) = server.stream("tuple(" + ", ".join(f"r{n}={call}" for n, call in enumerate(calls)) + ")")
    values = [row[f"r{n}"] for n in range(len(calls))]
    return [float(value) if value in ("Infinity", "-Infinity") else value for value in values]


def to_places(number, places):
    return number.quantize(decimal.Decimal(1).scaleb(-int(places)), decimal.ROUND_HALF_UP)


MODELS = {
    "add": operator.add,
    "sub": operator.sub,
    "mult": operator.mul,
    "div": decimal.Context(prec=16, rounding=decimal.ROUND_HALF_EVEN).divide,
    "mod": operator.mod,
    "precision": to_places,
}


@pytest.mark.parametrize("name", MODELS)
def test_arithmetic_is_that_of_decimals(gateway, name):
    rng = random.Random(name)
    counts = [2, 2, 3, 6] if name in ("add", "sub", "mult") else [2]
    rows = [[random_number(rng) for _ in range(rng.choice(counts))] for _ in range(3000)]
    if name == "precision":
        rows = [[number, rng.randrange(-20, 20)] for number, _ in rows]
    if name == "div":
        rows += [[10**16 + n, 2 * 10**k] for n in range(1, 40) for k in range(3)]
    answers = evaluate(gateway, [f"{name}({', '.join(map(repr, row))})" for row in rows])
    with decimal.localcontext(EXACT):
        for row, answer in zip(rows, answers, strict=True):
            assert answer == float(functools.reduce(MODELS[name], (decimal.Decimal(repr(x)) for x in row))), row


def test_a_long_product_stays_exact(gateway):
    factor = 1.0000123456789012
    with decimal.localcontext(EXACT):
        assert evaluate(gateway, [f"mult(repeat({factor}, 100000))"]) == [
            float(decimal.Decimal(repr(factor)) ** 100_000)
        ]


def test_date_parts_are_pythons(gateway):
    rng = random.Random(1)
    epoch = datetime.datetime(1970, 1, 1)
    instants = [rng.randrange(-(6 * 10**13), 25 * 10**13) for _ in range(3000)]
    dates = [epoch + datetime.timedelta(milliseconds=instant) for instant in instants]
    parts = {name: operator.attrgetter(name) for name in ("year", "month", "day", "hour", "minute", "second")} | {
        "quarter": lambda date: (date.month + 2) // 3,
        "week": lambda date: date.isocalendar().week,
        "dayOfYear": lambda date: date.timetuple().tm_yday,
        "dayOfQuarter": lambda date: (date - date.replace(month=(date.month - 1) // 3 * 3 + 1, day=1)).days + 1,
    }
    array = "array(" + ", ".join(f'"{date.isoformat()}Z"' for date in dates) + ")"
    answers = evaluate(gateway, [f"{name}({array})" for name in [*parts, "epoch"]])
    assert answers == [[part(date) for date in dates] for part in parts.values()] + [instants]


def test_local_times_are_solrs(gateway, solr):
    """Every half hour of the days on which these zones skip or repeat an hour."""
    days = {"Europe/Paris": ["03-31", "10-27"], "America/New_York": ["03-10", "11-03"], "Asia/Kolkata": ["01-01"]}
    calls = [
        f'dateTime("2024-{day} {half // 2}:{half % 2 * 30}", "yyyy-MM-dd H:m", "{zone}")'
        for zone in days
        for day in days[zone]
        for half in range(10)
    ]
    assert evaluate(gateway, calls) == evaluate(solr, calls)


@pytest.mark.parametrize(
    ("pattern", "spelling"),
    [
        ("yyyyMMddHHmmss", "%Y%m%d%H%M%S"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSS", "%Y-%m-%dT%H:%M:%S.250"),
        ("dd/MMM/yyyy:HH:mm:ss Z", "%d/%b/%Y:%H:%M:%S %z"),
        ("dd/MMM/yyyy HH:mm:ss", "%-d/%B/%Y %-H:%M:%S"),
        ("M/d/yyyy h:mm:ss a", "%-m/%-d/%Y %-I:%M:%S %p"),
        ("EEEE, MMMM d, yyyy hh:mm:ss a z", "%A, %B %-d, %Y %I:%M:%S %p GMT"),
        ("EEE, dd MMM yyyy HH:mm:ss XX", "%a, %d %b %Y %H:%M:%S %z"),
        ("EEE d MMM yyyy h 'o''clock' a m s", "%a %-d %b %Y %-I o'clock %p %-M %-S"),
    ],
)
def test_date_time_reads_what_python_writes(gateway, pattern, spelling):
    rng = random.Random(pattern)
    seconds = [rng.randrange(-(10**10), 10**10) for _ in range(500)]
    offsets = [datetime.timedelta(minutes=rng.randrange(-24, 25) * 30 if "%z" in spelling else 0) for _ in seconds]
    dates = [
        datetime.datetime.fromtimestamp(at, datetime.timezone(by)) for at, by in zip(seconds, offsets, strict=True)
    ]
    array = "array(" + ", ".join(f'"{date.strftime(spelling)}"' for date in dates) + ")"
    assert evaluate(gateway, [f'epoch(dateTime({array}, "{pattern}"))']) == [[at * 1000 for at in seconds]]


def test_short_years_zones_and_lax_hours_are_solrs(gateway, solr):
    calls = [f'dateTime("1/7/{year:02}", "d/M/yy")' for year in range(100)]
    calls += [f'dateTime("2024-05-17 9{zone}", "yyyy-MM-dd HXXX")' for zone in ("Z", "+05:30", "-11:00")]
    zones = ["UTC", "GMT", "WET", "WEST", "BST", "CET", "CEST", "EET", "EEST", "MSK", "JST"]
    zones += [f"{region}{season}T" for region in "ECMP" for season in "SD"]
    calls += [f'dateTime("17 May 2024 9 {zone}", "d MMM yyyy H z")' for zone in zones]
    calls += [f'dateTime("2024-05-17 {hour:02}:30", "yyyy-MM-dd hh:mm")' for hour in range(24)]
    assert evaluate(gateway, calls) == evaluate(solr, calls)


def test_patterns_are_javas(gateway, solr):
    texts = ["", "a", "aXbXX", " one  two ", "1,2;;3", "é😀z", "a.b[c]", "one\ttwo", "ab " * 200]
    patterns = [
        *[
            "X",
            "X*",
            "X?",
            ",",
            "[,;]",
            r"\s+",
            r"\b(?=[a-z])",
            "(?=b)",
            "(?<=a)",
            r"\.",
            r"\Q[\E",
            r"[\[\]]",
            "^a",
            "o$",
        ],
        *[r"\p{Alpha}+", r"[\p{Digit};]", r"\P{Alnum}", r"\p{Punct}", r"\u00e9", r"\p{L}", "(?i)x", r"(\w)\1", "e|o"],
        *["[a-z&&[^aeiou]]+", "[a[0-9]X]", "[^a[b-n]]", r"[\w&&[^a-f]&&[^X]]", "[^a-z&&[^b]]", "[[,]^;]", "[]a[.]]"],
        *[r"[\w-.]+", r"\p{IsLatin}", r"\P{IsAlphabetic}", r"(?U)^\w+?", "(?iu)É", "(?u:a)", r"\0141"],
    ]
    calls = [f'matches("{text}", "{pattern}")' for text in texts for pattern in patterns]
    calls += [f'split("{text}", "{pattern}")' for text in texts if text.isascii() for pattern in patterns]
    for call, ours, theirs in zip(calls, evaluate(gateway, calls), evaluate(solr, calls), strict=True):
        assert ours == theirs, call


@pytest.mark.parametrize(
    ("text", "pattern"),
    [("a" * 40 + "!", "^(a+)+$"), ("a" * 200_000, r"a*a*\d"), ("ab" * 100_000, r"(?:a|b)*?\d")],
    ids=["exponential", "cubic", "quadratic"],
)
def test_a_runaway_pattern_is_stopped(gateway, text, pattern):
    assert "too much work" in gateway.error(f'matches("{text}", "{pattern}")')


def test_a_long_text_is_searched_split_and_mapped(gateway):
    text = "straße, " * 100_000
    calls = [f'matches("{text}!", ",\\s!$")', f'length(split("{text}", ",\\s*"))', f'upper("{text}")']
    assert evaluate(gateway, calls) == [True, 100_001, text.upper()]
