"""Makes random streaming expressions over the small collections, each with the rows that it must give."""

import itertools
import json
import operator
import random
from dataclasses import replace

import stream_model as model
from stream_model import Stream

# Fields of one kind can be joined. Genres, prices, ratings, dates of books and countries have gaps.
SCHEMAS = {
    "books": {
        "id": "book",
        "title": "title",
        "author": "name",
        "author_id": "author",
        "genre": "genre",
        "price": "real",
        "rating": "real",
        "pages": "count",
        "stock_delta": "count",
        "sold": "long",
        "in_stock": "flag",
        "published": "date",
        "tags": "list",
    },
    "authors": {"id": "key", "author_id": "author", "name": "name", "country": "country", "born": "count"},
    "reviews": {"id": "key", "book_id": "book", "reader": "reader", "stars": "count", "ts": "date"},
    "emails": {"id": "key", "from": "person", "to": "person", "cc": "list", "bytes": "count", "sent": "date"},
}
SEARCHES = {
    "books": {
        "genre:poetry": lambda doc: doc.get("genre") == "poetry",
        "-genre:fiction": lambda doc: doc.get("genre") != "fiction",
        "pages:[100 TO 300}": lambda doc: 100 <= doc["pages"] < 300,
        "price:* AND in_stock:false": lambda doc: "price" in doc and not doc["in_stock"],
        "id:b0*": lambda doc: doc["id"].startswith("b0"),
        "genre:cookery": lambda doc: False,
    },
    "authors": {"country:(FR DE)": lambda doc: doc.get("country") in ("FR", "DE")},
    "reviews": {"stars:5": lambda doc: doc["stars"] == 5, "reader:u01*": lambda doc: doc["reader"].startswith("u01")},
    "emails": {"bytes:[70000 TO *]": lambda doc: doc["bytes"] >= 70000},
}
LOOKUPS = {"book": ("books", "id"), "author": ("authors", "author_id"), "name": ("authors", "name")}
UNSORTABLE = {"list", "tuples", "rounded"}
NUMBERS = {"count", "author", "real"}
SORTED_JOINS = ["innerJoin", "leftOuterJoin", "fullOuterJoin", "intersect", "complement"]
COMPARISONS = {"gt": operator.gt, "lteq": operator.le, "gteq": operator.ge, "lt": operator.lt, "eq": operator.eq}
MOST_ROWS = 6000


class Unfit(Exception):
    """This step does not suit this stream; another is tried."""


class Pipelines:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.fresh = (f"c{n}" for n in itertools.count())

    def pick(self, choices):
        if not choices:
            raise Unfit
        return self.rng.choice(list(choices))

    def some(self, choices, most):
        self.pick(choices)
        return self.rng.sample(list(choices), self.rng.randint(1, min(most, len(choices))))

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def directed(self, columns):
        return [(column, self.chance(0.3)) for column in columns]

    def columns(self, kinds, wanted=None, unwanted=UNSORTABLE):
        return [column for column, kind in kinds.items() if (kind in wanted if wanted else kind not in unwanted)]

    def metrics(self, kinds):
        plain = [column for column in self.columns(kinds, unwanted=UNSORTABLE | {"label", "flag"}) if "(" not in column]
        choices = [("count", "*")] * 3 + [(f, column) for f in ("count", "countDist", "min", "max") for column in plain]
        choices += [(f, column) for f in ("sum", "avg") for column in plain if kinds[column] in NUMBERS] * 2
        return list(dict.fromkeys(self.some(choices, 3)))

    def build(self, depth):
        while True:
            try:
                stream = self.pick(self.DECORATORS)(self, depth - 1) if depth else self.pick(self.SOURCES)(self)
            except Unfit:
                continue
            if len(stream.rows) <= MOST_ROWS:
                return stream

    # Sources

    def matches(self, collection):
        searches = {"*:*": lambda doc: True} if self.chance(0.4) else SEARCHES[collection]
        query = self.pick(searches)
        return f'{collection}, q="{query}"', list(filter(searches[query], model.documents()[collection]))

    def export(self, collection=None, first=(), call="export({})", sorts_lists=True):
        """Sorted by `first`, then by anything, and last by id so that ties are settled."""
        collection = collection or self.pick(["books", *SCHEMAS])
        schema, leading = SCHEMAS[collection], [column for column, _ in first]
        more = [*self.some(self.columns(schema), 2)[self.chance(0.3) :], "id"]
        order = [*first, *self.directed(dict.fromkeys(column for column in more if column not in leading))]
        kinds = {column: schema[column] for column in [*dict(order), *self.some(schema, 4)]}
        search, docs = self.matches(collection)
        rows = [model.present({column: doc.get(column) for column in kinds}) for doc in model.ordered(docs, order)]
        for row, column in itertools.product(rows, self.columns(kinds, {"list"}) if sorts_lists else []):
            row.update({column: sorted(row[column])} if column in row else {})
        text = call.format(f'{search}, fl="{",".join(kinds)}", sort="{model.spelled(order)}"')
        return Stream(text, rows, kinds, order)

    def other_export(self):
        return self.export(call=self.pick(["shuffle({})", 'search({}, qt="/export")']))

    def search(self):
        count = self.pick([1, 7, 50, 3000])
        stream = self.export(call=f"search({{}}, rows={count})", sorts_lists=False)
        if any(column in ("genre", "price", "rating", "published", "country", "title") for column, _ in stream.order):
            raise Unfit  # /select has an order of its own for missing values
        return replace(stream, rows=stream.rows[:count])

    def nested_search(self):
        return self.having(0, self.export(call="search({})", sorts_lists=False))

    def sample(self):
        search, docs = self.matches("authors")
        rows = [{"id": doc["id"], "born": doc["born"]} for doc in docs]
        return Stream(f'random({search}, fl="id,born", rows=99)', rows, {"id": "key", "born": "count"}, settled=False)

    def facet(self):
        collection = self.pick(SCHEMAS)
        schema = {column: kind for column, kind in SCHEMAS[collection].items() if kind not in ("long", "list")}
        keys = self.some(schema, 2)[self.chance(0.3) :]
        numbers = self.columns(schema, NUMBERS)
        metrics = [("count", "*"), (self.pick(["sum", "avg", "min", "max"]), self.pick(numbers))]
        search, docs = self.matches(collection)
        calls = dict(zip(model.metric_kinds(schema, metrics), ["count", "rounded"], strict=True))
        rows = [
            model.present(
                dict(zip(keys, key, strict=True))
                | {c: v if c == "count(*)" or v is None else float(v) for c, v in model.measured(g, metrics).items()}
            )
            for key, g in model.groups(docs, keys).items()
            if None not in key
        ]
        if not keys:
            if not docs:
                raise Unfit
            return Stream(f"stats({search}, {', '.join(calls)})", rows, calls)
        order = self.directed(keys)
        count = self.pick([-1, 5]) if len(keys) == 1 else -1
        text = f'facet({search}, buckets="{",".join(keys)}", bucketSorts="{model.spelled(order)}", rows={count}, '
        rows = model.ordered(rows, order)[: None if count < 0 else count]
        return Stream(f"{text}{', '.join(calls)})", rows, {key: schema[key] for key in keys} | calls, order)

    def drill(self):
        key = self.pick(["stars", "reader", "book_id"])
        search, docs = self.matches("reviews")
        counts = f'drill({search}, fl="{key}", sort="{key} asc", rollup(input(), over="{key}", count(*)))'
        rows = [{key: value, "n": len(g)} for (value,), g in sorted(model.groups(docs, [key]).items())]
        text = f'select(rollup({counts}, over="{key}", sum(count(*))), {key}, sum(count(*)) as n)'
        return Stream(text, rows, {key: SCHEMAS["reviews"][key], "n": "count"}, [(key, False)])

    def sql(self):
        least = self.rng.randrange(900)
        kinds = {column: SCHEMAS["books"][column] for column in ("id", "author_id", "genre", "price")}
        docs = [doc for doc in model.documents()["books"] if doc["pages"] > least]
        text = f'sql(books, stmt="SELECT {", ".join(kinds)} FROM books WHERE pages > {least} ORDER BY id")'
        return Stream(text, [model.present({c: doc.get(c) for c in kinds}) for doc in docs], kinds, [("id", False)])

    def literals(self):
        genres = [*self.some(["poetry", "crime", "travel", "cookery", "poetry"], 5)]
        rows = [{"genre": genre, "shelf": f"s{n % 2}"} for n, genre in enumerate(genres)]
        text = ", ".join(f'tuple(genre="{row["genre"]}", shelf="{row["shelf"]}")' for row in rows)
        return Stream(f"list({text})", rows, {"genre": "genre", "shelf": "word"})

    def parallel(self):
        """A pipeline that is safe to partition, so that the number of workers must not show."""
        collection = self.pick(SCHEMAS)
        first = self.directed([self.pick(self.columns(SCHEMAS[collection]))])
        key, share = first[0][0], 'export({{}}, partitionKeys="{}")'
        stream = self.export(collection, first, share.format(key))
        step = self.pick(["export", "rollup", "unique", "group", "join", "top"])
        if step == "rollup":
            stream = model.rollup(stream, [key], self.metrics(stream.kinds), self.pick(["rollup", "hashRollup"]))
        elif step == "unique":
            stream = model.unique(stream, [key])
        elif step == "group":
            stream = model.group(stream, [key], self.directed(["id"]), 2)
        elif step == "join":
            other, column = self.partner(stream.kinds[key])
            function = self.pick(["hashJoin", "outerHashJoin", "innerJoin", "leftOuterJoin", "intersect"])
            right = self.export(other, [(column, first[0][1])], share.format(self.pick([column, "none"])))
            stream = model.join(function, stream, self.beside(stream, right, [column]), [(key, column)])
        elif step == "top":
            stream = model.top(stream, stream.order[::-1], 9)
        if self.chance(0.3) and step != "top":
            stream = self.having(0, stream)
        if not stream.order:
            raise Unfit
        text = (
            f'parallel(workers, {stream.text}, workers={self.rng.randint(1, 4)}, sort="{model.spelled(stream.order)}")'
        )
        stream = replace(stream, text=text, settled=step != "join")
        return model.top(stream, stream.order, 9) if step == "top" else stream

    # Decorators

    def sorted_by(self, stream, order):
        return stream if stream.order[: len(order)] == order else model.sort(stream, order)

    def with_leading_keys(self, stream, unwanted=UNSORTABLE):
        """The stream in an order that begins with one or two keys, and those."""
        usable = self.columns(stream.kinds, unwanted=unwanted)
        order = model.order_before(stream.order, stream.kinds.keys() - set(usable))[: self.rng.randint(1, 2)]
        if not order or self.chance(0.25):
            order = self.directed(self.some(usable, 2))
        return self.sorted_by(stream, order), order

    def settled(self, depth):
        stream = self.build(depth)
        if not stream.settled:
            raise Unfit
        return stream

    def partner(self, kind):
        """A collection and a field to join a column of this kind with."""
        return self.pick([(name, c) for name, schema in SCHEMAS.items() for c in self.columns(schema, {kind})])

    def beside(self, left, right, keep=()):
        """`right`, with new names where the two sides would mix kinds in a column, and at random elsewhere."""
        shared = [column for column in right.kinds if column in left.kinds]
        if any(column in keep and left.kinds[column] != right.kinds[column] for column in shared):
            raise Unfit
        renamed = [c for c in shared if c not in keep and (left.kinds[c] != right.kinds[c] or self.chance())]
        return (
            model.select(right, {c: next(self.fresh) if c in renamed else c for c in right.kinds}) if renamed else right
        )

    def sort(self, depth):
        stream = self.build(depth)
        return model.sort(stream, self.directed(self.some(self.columns(stream.kinds), 3)))

    def top(self, depth):
        stream = self.settled(depth)
        return model.top(stream, self.directed(self.some(self.columns(stream.kinds), 2)), self.pick([1, 5, 40, 2000]))

    def condition(self, stream):
        column = self.pick(self.columns(stream.kinds, unwanted=UNSORTABLE | {"label"}))
        values = [row[column] for row in stream.rows if column in row]
        is_number = stream.kinds[column] in NUMBERS | {"long"}
        if self.chance(0.2) or not values or not (is_number or stream.kinds[column] in ("genre", "reader", "name")):
            missing = self.chance(0.3)
            return f"{'isNull' if missing else 'notNull'}({column})", lambda row: (column not in row) == missing
        name, value = self.pick(COMPARISONS) if is_number else "eq", self.pick(values)
        text = f"{name}({column}, {json.dumps(value, ensure_ascii=False)})"
        return text, lambda row: column in row and COMPARISONS[name](row[column], value)

    def having(self, depth, stream=None):
        stream = stream or self.build(depth)
        if self.chance(0.6):
            return model.having(stream, *self.condition(stream))
        (a, first), (b, second) = self.condition(stream), self.condition(stream)
        name, combine = self.pick([("and", all), ("or", any)])
        return model.having(stream, f"{name}({a}, {b})", lambda row: combine([first(row), second(row)]))

    def select(self, depth):
        stream = self.build(depth)
        names = {c: next(self.fresh) if self.chance(0.3) else c for c in self.some(stream.kinds, 5)}
        numbers, computed = self.columns(stream.kinds, {"count", "author"}), []
        if numbers and self.chance():
            a, b, name = self.pick(numbers), self.pick(numbers), next(self.fresh)
            text, apply = self.pick([("add", operator.add), ("mult", operator.mul), ("sub", operator.sub)])

            def compute(row):
                return float(apply(row[a], row[b])) if a in row and b in row else None

            computed.append((f"{text}({a}, {b}) as {name}", name, "real", compute))
        return model.select(stream, names, computed)

    def rollup(self, depth):
        stream = self.build(depth)
        if stream.order and self.chance():
            stream, order = self.with_leading_keys(stream, UNSORTABLE | {"label"})
            keys = list(dict(order))
        else:
            keys = self.some(self.columns(stream.kinds, unwanted=UNSORTABLE | {"label"}), 2)
        metrics = self.metrics(stream.kinds)
        if set(keys) & model.metric_kinds(stream.kinds, metrics).keys():
            raise Unfit
        stream = model.rollup(stream, keys, metrics, self.pick(["rollup", "hashRollup"]))
        return replace(model.sort(stream, self.directed(keys)), settled=True) if self.chance(0.3) else stream

    def reduce(self, depth):
        stream, order = self.with_leading_keys(self.settled(depth))
        keys = self.rng.sample(list(dict(order)), len(order))
        if self.chance(0.6):
            return model.unique(stream, keys, as_reduce=self.chance(0.3))
        return model.group(stream, keys, self.directed(self.some(self.columns(stream.kinds), 2)), self.pick([1, 3, 50]))

    def join(self, depth):
        left, order = self.with_leading_keys(self.build(depth), UNSORTABLE | {"label"})
        partners = [self.partner(left.kinds[order[0][0]])]
        schema = SCHEMAS[partners[0][0]]
        partners += [(None, c) for key, _ in order[1:] for c in self.columns(schema, {left.kinds[key]})[:1]]
        columns = list(dict.fromkeys(column for _, column in partners))
        order = order[: len(columns)]
        right = self.export(partners[0][0], [(c, down) for c, (_, down) in zip(columns, order, strict=True)])
        if self.chance(0.3):
            right = self.having(0, right)
        pairs = list(zip(dict(order), columns, strict=True))
        function = self.pick([*SORTED_JOINS, "hashJoin", "outerHashJoin"])
        if self.chance(0.3):
            left, right, pairs = right, left, [(b, a) for a, b in pairs]
        if len(left.rows) * len(right.rows) > 300_000:
            raise Unfit
        return model.join(function, left, self.beside(left, right, [b for _, b in pairs]), pairs)

    def merge(self, depth):
        first, order = self.with_leading_keys(self.build(depth))
        names = list(dict(order))
        collection = self.pick([c for c, s in SCHEMAS.items() if all(s.get(n) == first.kinds[n] for n in names)])
        return model.merge([first, self.beside(first, self.export(collection, order), names)], order)

    def concatenate(self, depth):
        first = self.build(depth)
        return model.concatenated(self.pick(["list", "plist"]), [first, self.beside(first, self.build(depth // 2))])

    def cartesian_product(self, depth):
        stream = self.build(depth)
        column = self.pick(self.columns(stream.kinds, {"list"}))
        lists = dict.fromkeys(self.some([column, next(self.fresh)], 2), column)
        return model.cartesian_product(stream, lists, self.directed(self.some(lists, 2)) if self.chance() else [])

    def fetch(self, depth):
        stream = self.build(depth)
        key = self.pick(self.columns(stream.kinds, LOOKUPS))
        collection, field = LOOKUPS[stream.kinds[key]]
        schema = SCHEMAS[collection]
        fitting = [column for column, kind in schema.items() if stream.kinds.get(column, kind) == kind]
        return model.fetch(stream, collection, key, field, {column: schema[column] for column in self.some(fitting, 3)})

    def wrap(self, depth):
        stream, name = self.build(depth), next(self.fresh)
        choice = self.pick(["let", "eval", "null"])
        if choice == "null":
            return model.null(stream)
        if choice == "let":
            return replace(stream, text=f"let({name}={stream.text}, get({name}))", order=[])
        if "`" in stream.text:
            raise Unfit
        return replace(stream, text='eval(tuple(expr_s="{}"))'.format(stream.text.replace('"', "`")), order=[])

    SOURCES = (*[export] * 8, other_export, search, nested_search, sample, facet, facet, drill, sql, literals)
    SOURCES += (parallel,) * 3
    DECORATORS = (*[sort, top, having, select, rollup, reduce] * 2, *[join] * 6, *[merge, cartesian_product, fetch] * 2)
    DECORATORS += (concatenate, wrap)
