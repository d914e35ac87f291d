"""Seeded random statements that mean the same to the gateway and to SQLite, and have only one right answer."""

import random
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache

import parity

TABLES = {
    "authors": {"id": "text", "author_id": "int", "name": "text", "country": "text", "born": "int"},
    "books": {
        "id": "text",
        "title": "text",
        "author": "text",
        "author_id": "int",
        "genre": "text",
        "price": "real",
        "rating": "real",
        "pages": "int",
        "stock_delta": "int",
        "in_stock": "bool",
        "published": "time",
    },
    "reviews": {"id": "text", "book_id": "text", "reader": "text", "stars": "int", "liked": "int", "ts": "time"},
    "emails": {"id": "text", "`from`": "text", "`to`": "text", "bytes": "int", "sent": "time"},
    "items": {"id": "text", "name": "text", "item_id": "int", "month": "int", "us_sold": "int"},
}
WEIGHTS = [10, 10, 2, 1, 1]
# Columns with the same label share values, so that an equality between them finds some.
LABELS = {"books.id": "book", "book_id": "book", "authors.name": "author", "`from`": "mail", "`to`": "mail"}
KINDS = ["int", "int", "text", "text", "real", "bool", "time"]
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]


def truncate(unit, text):
    time = datetime.fromisoformat(text).replace(hour=0, minute=0, second=0)
    starts = {"week": time - timedelta(time.weekday()), "month": time.replace(day=1), "day": time}
    return starts.get(unit, time.replace(month=1, day=1)).strftime("%Y-%m-%dT%H:%M:%SZ")


@cache
def database():
    """The sample data, with the functions that SQLite lacks or has only for ASCII."""
    connection = parity.database.__wrapped__()
    functions = {"UPPER": str.upper, "CHAR_LENGTH": len, "DATE_TRUNC": truncate}
    functions |= {"YEAR": lambda time: int(time[:4]), "MONTH": lambda time: int(time[5:7])}
    for name, function in functions.items():
        connection.create_function(name, -1, lambda *args, f=function: None if None in args else f(*args))
    for table, columns in TABLES.items():
        for number, column in enumerate(columns):
            connection.execute(f"CREATE INDEX {table}{number} ON {table} ({column})")
    connection.execute("ANALYZE")
    return connection


@cache
def values_of(table, column):
    rows = database().execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL ORDER BY id")
    return [value for (value,) in rows]


@dataclass(frozen=True)
class Value:
    text: str
    kind: str  # "rough" is a sum of doubles, whose last digits depend on the order, so nothing may use it
    origin: tuple = ()  # the table and column that its values resemble

    @property
    def label(self):
        return self.origin and LABELS.get(".".join(self.origin), LABELS.get(self.origin[1], self.origin[1]))


@dataclass
class Query:
    text: str
    columns: list
    ordered: bool = False


def literal(value, kind):
    if kind == "bool":
        return "TRUE" if value else "FALSE"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else f"({value})" if value < 0 else str(value)


class Statements:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = 0
        self.subqueries = 3
        self.named = []

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def constant(self, like):
        if like.origin and self.chance(0.9):
            value = self.rng.choice(values_of(*like.origin))
            return literal(value + 0.5 if like.kind == "int" and self.chance(0.05) else value, like.kind)
        choices = {
            "int": [-3, 0, 1, 2, 5, 20, 1950],
            "real": [-1.5, 0.0, 2.9, 30.25],
            "text": ["", "a", "crime", "US", "s"],
            "bool": [True, False],
            "time": ["1990-01-01T00:00:00Z", "2024-01-15T00:00:00Z"],
        }
        return literal(self.rng.choice(choices[like.kind]), like.kind)

    def leaf(self, columns, kind):
        fitting = [column for column in columns if column.kind == kind]
        if fitting and self.chance(0.92):
            return self.rng.choice(fitting)
        text = self.constant(Value("", kind))
        return Value(f"DATE_TRUNC('day', {text})" if kind == "time" else text, kind)

    def value(self, columns, kind, depth):
        if depth <= 0 or self.chance(0.45):
            return self.leaf(columns, kind)
        if kind == "bool":
            return Value(self.condition(columns, depth), kind)
        if self.subqueries and self.chance(0.15):
            return self.scalar_subquery(columns, kind)
        first = self.value(columns, kind, depth - 1)
        a = first.text

        def operand(of=kind):
            return self.value(columns, of, depth - 1).text

        if self.chance(0.35):
            forms = [
                lambda: f"COALESCE({a}, {operand()})",
                lambda: f"NULLIF({a}, {operand()})",
                lambda: f"CASE WHEN {self.condition(columns, depth - 1)} THEN {a} END",
                lambda: f"CASE WHEN {self.condition(columns, depth - 1)} THEN {operand()} ELSE {a} END",
                lambda: f"CASE {operand('int')} WHEN 1 THEN NULL WHEN {operand('int')} THEN {operand()} ELSE {a} END",
            ]
            return replace(first, text=self.rng.choice(forms)())
        forms = {
            "int": [
                lambda: f"({a} {self.pick('+', '-', '/', '%')} {operand()})",
                lambda: f"({a} {self.pick('*', '/', '%', '+')} {self.rng.randrange(8)})",
                lambda: f"{self.pick('ABS', '-')}({a})",
                lambda: f"CAST({operand('real')} AS INTEGER)",
                lambda: f"CHAR_LENGTH({operand('text')})",
                lambda: f"{self.pick('YEAR', 'MONTH')}({operand('time')})",
            ],
            "real": [
                lambda: f"({a} {self.pick('+', '-', '*', '/')} {operand('int')})",
                lambda: f"({a} {self.pick('+', '-', '*')} {operand()})",
                lambda: f"CAST({operand('int')} AS DOUBLE)",
            ],
            "text": [
                lambda: f"({a} || {operand()})",
                lambda: f"{self.pick('UPPER', 'TRIM')}({a})",
                lambda: f"SUBSTRING({a}, {self.rng.randrange(1, 4)}, {self.rng.randrange(4)})",
                lambda: f"REPLACE({a}, 'r', 'é')",
                lambda: f"CAST({operand('int')} AS VARCHAR)",
            ],
            "time": [lambda: f"DATE_TRUNC('{self.pick('year', 'month', 'week', 'day')}', {a})"],
        }
        return Value(self.rng.choice(forms[kind])(), kind)

    def subject(self, columns, depth):
        column = self.rng.choice(columns)
        return column if self.chance(0.7) else self.value(columns, column.kind, depth)

    def pattern(self, subject):
        word = self.rng.choice(values_of(*subject.origin)) if subject.origin else "author 1"
        cut = self.rng.randrange(len(word) + 1)
        return literal(self.pick(word[:cut] + "%", "%" + word[cut:], f"{word[:cut]}_{word[cut + 1 :]}"), "text")

    def predicate(self, columns, depth):
        subject = self.subject(columns, depth)
        a, negation = subject.text, self.pick("", "", "NOT ")

        def constant():
            return "NULL" if self.chance(0.04) else self.constant(subject)

        forms = [
            lambda: f"{a} {self.rng.choice(COMPARISONS)} {constant()}",
            lambda: f"{constant()} {self.rng.choice(COMPARISONS)} {a}",
            lambda: f"{a} {self.rng.choice(COMPARISONS)} {self.value(columns, subject.kind, depth).text}",
            lambda: f"{a} IS {negation}NULL",
            lambda: f"{a} IS {negation}DISTINCT FROM {constant()}",
            lambda: f"{a} {negation}BETWEEN {constant()} AND {constant()}",
            lambda: f"{a} {negation}IN ({', '.join(constant() for _ in range(self.pick(1, 3, 5, 20)))})",
        ]
        if subject.kind == "text":
            forms.append(lambda: f"{a} {negation}LIKE {self.pattern(subject)}")
        if subject.kind == "bool":
            forms += [lambda: a, lambda: f"{a} IS {negation}{self.pick('TRUE', 'FALSE')}"]
        return f"({self.rng.choice(forms)()})"

    def condition(self, columns, depth):
        if not columns:
            return self.pick("TRUE", "(1 = 0)")
        if self.subqueries and self.chance(0.15):
            return self.subquery_test(columns)
        if depth <= 0 or self.chance(0.55):
            return self.predicate(columns, depth - 1)
        a = self.condition(columns, depth - 1)
        if self.chance(0.25):
            return self.pick(f"(NOT {a})", f"({a} IS NOT TRUE)")
        return f"({a} {self.pick('AND', 'OR', 'OR')} {self.condition(columns, depth - 1)})"

    def link(self, left, right):
        """A condition between the two, most often an equality that some rows meet."""
        pairs = [(a, b) for a in left for b in right if a.kind == b.kind]
        related = [(a, b) for a, b in pairs if a.label and a.label == b.label and a.kind != "bool"]
        if not pairs:
            return self.condition(left + right, 0)
        a, b = self.rng.choice(related if related and self.chance(0.9) else pairs)
        shift = " + 1" if a.kind == "int" and self.chance(0.15) else ""
        operator = "=" if self.chance(0.85) else self.pick("<", ">=", "<>", "IS NOT DISTINCT FROM")
        text = f"({a.text}{shift} {operator} {b.text})"
        return f"{text} {self.pick('AND', 'AND', 'OR')} {self.condition(left + right, 1)}" if self.chance(0.3) else text

    def subquery(self, outer, **shape):
        self.subqueries -= 1
        return self.query(1, outer if self.chance(0.7) else [], **shape)

    def scalar_subquery(self, outer, kind):
        inner = self.subquery(outer, kinds=[kind], one_row=True)
        return replace(inner.columns[0], text=f"({inner.text})")

    def subquery_test(self, outer):
        negation = self.pick("", "NOT ")
        if self.chance(0.5):
            return f"({negation}EXISTS ({self.subquery(outer, kinds=['int']).text}))"
        inner = self.subquery(outer, kinds=[self.pick("int", "text")])
        related = [column for column in outer if column.label and column.label == inner.columns[0].label]
        return f"({self.value(related or outer, inner.columns[0].kind, 1).text} {negation}IN ({inner.text}))"

    def table(self, depth, outer):
        alias = self.name("t")
        if self.named and self.chance(0.4):
            text, columns = self.rng.choice(self.named)
        elif depth > 0 and self.chance(0.25):
            inner = self.query(depth - 1, outer if self.chance(0.5) else [], kinds=self.kinds())
            text, columns = f"({inner.text})", inner.columns
        else:
            (text,) = self.rng.choices(list(TABLES), WEIGHTS)
            columns = [Value(column, kind, (text, column)) for column, kind in TABLES[text].items()]
        return f"{text} {alias}", [replace(column, text=f"{alias}.{column.text}") for column in columns]

    def source(self, depth, outer):
        text, columns = self.table(depth, outer)
        for _ in range(self.pick(0, 0, 0, 1, 1, 2) if depth > 1 else self.pick(0, 0, 0, 0, 1)):
            right_text, right = self.table(depth, outer)
            kind = self.pick("", "", "LEFT ", "LEFT ", "RIGHT ", "FULL ")
            kept, self.subqueries = self.subqueries, 0 if kind == "FULL " else self.subqueries
            on = self.link(columns, right)
            if outer and self.chance(0.2):
                on = f"({on}) AND ({self.link(right, outer)})"
            self.subqueries = kept if kind == "FULL " else self.subqueries
            text, columns = f"{text} {kind}JOIN {right_text} ON {on}", columns + right
        return text, columns

    def own_value(self, columns, kind):
        """One that is sure to read a column, as a key or an aggregate's argument must."""
        kept, self.subqueries = self.subqueries, 0
        value = self.value(columns, kind, 1)
        self.subqueries = kept
        return value if any(column.text in value.text for column in columns) else None

    def aggregate(self, columns, kind, in_window=False):
        argument = self.own_value(columns, "real" if kind == "rough" else kind)
        distinct = "DISTINCT " if not in_window and self.chance(0.2) else ""
        if kind == "int" and (not argument or self.chance(0.4)):
            value = Value(self.pick("COUNT(*)", f"COUNT({distinct}{self.rng.choice(columns).text})"), kind)
        elif not argument:
            return None
        elif kind == "rough" or (kind == "int" and self.chance(0.5)):
            value = Value(f"{'SUM' if kind == 'int' else self.pick('SUM', 'AVG')}({distinct}{argument.text})", kind)
        else:
            value = replace(argument, text=f"{self.pick('MIN', 'MAX')}({argument.text})")
        # SQLite 3.40 ignores the FILTER of MIN and MAX in a sliding frame.
        if self.chance(0.15) and not (in_window and value.text.startswith(("MIN", "MAX"))):
            kept, self.subqueries = self.subqueries, 0
            value = replace(value, text=f"{value.text} FILTER (WHERE {self.predicate(columns, 0)})")
            self.subqueries = kept
        return value

    def sort_keys(self, texts):
        return ", ".join(
            text + self.pick("", "", " DESC") + self.pick("", "", "", " NULLS FIRST", " NULLS LAST") for text in texts
        )

    def frame(self):
        start, end = sorted(self.pick(-99, -20, -2, -1, 0, 0, 1, 3, 99) for _ in range(2))
        bounds = [
            f"{'UNBOUNDED' if n == edge else abs(n)} {'PRECEDING' if n < 0 else 'FOLLOWING'}" if n else "CURRENT ROW"
            for n, edge in ((start, -99), (end, 99))
        ]
        return f"ROWS BETWEEN {bounds[0]} AND {bounds[1]}"

    def window(self, columns, kind, by_place):
        """A function that goes `by_place` sorts by every column, so that only equal rows tie."""
        keys = [column.text for column in self.rng.sample(columns, len(columns))]
        partition = f"PARTITION BY {keys[-1]} " if self.chance(0.7) else ""
        order = f"ORDER BY {self.sort_keys(keys if by_place else keys[:1])} "
        value = self.aggregate(columns, kind, in_window=True)
        if not by_place:
            if kind == "int" and self.chance(0.4):
                value = Value(self.pick("RANK()", "DENSE_RANK()"), kind)
            frame = self.pick("", "", "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING")
            return value and replace(value, text=f"{value.text} OVER ({partition}{self.pick('', order + frame)})")
        if kind != "rough" and self.chance(0.5):
            value = self.leaf(columns, kind)
            calls = [f"{name}({value.text})" for name in ("LAG", "LEAD", "FIRST_VALUE", "LAST_VALUE")]
            calls += [f"LAG({value.text}, 2, {self.leaf(columns, kind).text})", f"NTH_VALUE({value.text}, 2)"]
            calls += ["ROW_NUMBER()", f"NTILE({self.pick(2, 7, 500)})"] * 2 * (kind == "int")
            value = replace(value, text=self.rng.choice(calls))
        return value and replace(value, text=f"{value.text} OVER ({partition}{order}{self.pick('', self.frame())})")

    def kinds(self):
        return self.rng.choices(KINDS, k=self.rng.randrange(1, 5))

    def select(self, depth, outer, kinds, totals=False):
        source, columns = self.source(depth, outer)
        conditions = [self.condition(columns, 2) for _ in range(self.pick(0, 1, 1, 1, 2))]
        conditions += [f"({self.link(columns, outer)})"] * bool(outer)
        clauses = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        rows, visible = columns, columns
        grouped = totals or self.chance(0.35)
        if grouped:
            keys = [
                self.own_value(columns, self.rng.choice(columns).kind)
                for _ in range(0 if totals else self.pick(0, 1, 1, 2))
            ]
            keys = [key for key in keys if key]
            metrics = [self.aggregate(columns, kind) for kind in ["int", *kinds] if kind != "rough"]
            rows = keys + [metric for metric in metrics if metric]
            clauses += f" GROUP BY {', '.join(key.text for key in keys)}" if keys else ""
            # A subquery may read plain keys, but neither computed ones nor aggregates.
            visible = [key for key in keys if key in columns]

        def compute(make):
            if not grouped or (visible and self.chance(0.3)):
                return make(visible + outer if self.chance(0.2) else visible)
            before, self.subqueries = self.subqueries, 0
            made = make(rows)
            self.subqueries = before
            return made

        outputs, by_place = [], True
        for kind in kinds:
            value = None
            if not totals and self.chance(0.12):
                is_placed = by_place and self.chance(0.6)
                value, by_place = self.window(rows, kind, is_placed), by_place and not is_placed
            elif kind == "rough" and grouped:
                value = self.aggregate(columns, kind)
            kind = "real" if kind == "rough" else kind
            outputs.append(value or compute(lambda usable, kind=kind: self.value(usable, kind, 2)))
        if grouped and not keys:
            # SQLite takes only an aggregate among the outputs to mean that there is one group.
            first = outputs[0].text
            if " OVER " in first or "SELECT" in first or not any(metric.text in first for metric in rows):
                outputs[0] = replace(outputs[0], text=f"CASE WHEN COUNT(*) >= 0 THEN {first} END")
        if grouped and self.chance(0.3):
            clauses += f" HAVING {compute(lambda usable: self.condition(usable, 1))}"
        distinct = "DISTINCT " if "rough" not in kinds and self.chance(0.15) else ""
        items = ", ".join(f"{output.text} AS c{n}" for n, output in enumerate(outputs))
        named = [replace(output, text=f"c{n}") for n, output in enumerate(outputs)]
        return Query(f"SELECT {distinct}{items} FROM {source}{clauses}", named)

    def query(self, depth, outer, kinds, one_row=False):
        if one_row and self.chance(0.7):
            return self.select(depth, outer, kinds, totals=True)
        query = self.select(depth, outer, kinds)
        if "rough" in kinds:
            return query
        if self.chance(0.12):
            operation = self.pick("UNION", "UNION ALL", "INTERSECT", "EXCEPT")
            query.text += f" {operation} {self.select(depth - 1, outer, kinds).text}"
        if one_row or self.chance(0.35):
            places = self.rng.sample(range(1, len(kinds) + 1), len(kinds))
            query.text += f" ORDER BY {self.sort_keys(map(str, places))}"
            query.ordered = True
            if one_row or self.chance(0.7):
                count, offset = 1 if one_row else self.pick(1, 3, 10, 50), self.pick("", "", " OFFSET 2")
                # Under EXISTS, SQLite drops DISTINCT although an OFFSET depends on it.
                query.text += f" LIMIT {count}{'' if query.text.startswith('SELECT DISTINCT') else offset}"
        return query

    def build(self):
        head = ""
        if self.chance(0.12):
            inner = self.query(1, [], self.kinds())
            head = f"WITH w AS ({inner.text}) "
            self.named.append(("w", inner.columns))
        query = self.query(2, [], self.kinds() + ["rough"] * self.chance(0.15))
        return replace(query, text=head + query.text)
