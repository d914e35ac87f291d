"""What each source and decorator must give, in plain Python. Each function makes an expression and its rows."""

import random
import statistics
from dataclasses import dataclass, field, replace
from functools import cache, cmp_to_key
from itertools import groupby, product

import load


class NoKey(str):
    """The "NULL" that rollup writes for the group without a key."""


@dataclass(frozen=True)
class Stream:
    text: str
    rows: list
    kinds: dict  # of each column; columns of one kind can be compared
    order: list = field(default_factory=list)  # (column, descending)
    settled: bool = True  # whether the sequence of the rows is defined also where `order` has ties


@cache
def documents():
    """The small collections, without the blank values that Solr drops."""
    found = {}

    class Collector:
        def create(self, name, _shards, _fields, docs=()):
            found[name] = [{key: value for key, value in doc.items() if value not in ("", [])} for doc in docs]

        def call(self, *_args, **_params):
            pass

    load.load_small(Collector(), random.Random(1), 0)
    return found


def rank(value):
    return (0,) if value is None or isinstance(value, NoKey) else (2 if isinstance(value, str) else 1, value)


def ordered(rows, order):
    def compare(a, b):
        for column, descending in order:
            x, y = rank(a.get(column)), rank(b.get(column))
            if x != y:
                return 1 if (x > y) != descending else -1
        return 0

    return sorted(rows, key=cmp_to_key(compare))


def spelled(order):
    return ", ".join(f"{column} {'desc' if descending else 'asc'}" for column, descending in order)


def key_of(row, columns):
    return tuple(row.get(column) for column in columns)


def present(row):
    return {column: value for column, value in row.items() if value is not None}


def order_before(order, changed):
    return order[: next((n for n, (column, _) in enumerate(order) if column in changed), len(order))]


def sorted_anew(rows, order):
    """As in Solr, sort() and top() take rollup's "NULL" for the text that it is."""
    return ordered([row | {c: "NULL" for c, _ in order if isinstance(row.get(c), NoKey)} for row in rows], order)


def sort(stream, order):
    rows = sorted_anew(stream.rows, order)
    return replace(stream, text=f'sort({stream.text}, by="{spelled(order)}")', rows=rows, order=order)


def top(stream, order, n):
    rows = sorted_anew(stream.rows, order)[:n]
    return replace(stream, text=f'top(n={n}, {stream.text}, sort="{spelled(order)}")', rows=rows, order=order)


def having(stream, condition, holds):
    return replace(stream, text=f"having({stream.text}, {condition})", rows=list(filter(holds, stream.rows)))


def select(stream, names, computed=()):
    """`names` maps columns to their new names. `computed` lists (text, name, kind, function of the row)."""
    items = [old if old == new else f"{old} as {new}" for old, new in names.items()]
    items += [text for text, *_ in computed]
    rows = [
        present({new: row.get(old) for old, new in names.items()} | {name: f(row) for _, name, _, f in computed})
        for row in stream.rows
    ]
    kinds = {new: stream.kinds[old] for old, new in names.items()} | {name: kind for _, name, kind, _ in computed}
    kept = order_before(stream.order, stream.kinds.keys() - names.keys() | {name for _, name, *_ in computed})
    order = [(names[column], descending) for column, descending in kept]
    return Stream(f"select({stream.text}, {', '.join(items)})", rows, kinds, order, stream.settled)


METRICS = {
    "count": len,
    "countDist": lambda values: len(set(values)),
    "sum": lambda values: sum(values) or 0.0,
    "avg": lambda values: statistics.fmean(values) if values else None,
    "min": lambda values: min(values, default=None),
    "max": lambda values: max(values, default=None),
}


def measured(rows, metrics):
    """`metrics` lists (function, column)."""
    return {
        f"{function}({column})": METRICS[function](
            rows if column == "*" else [row[column] for row in rows if column in row]
        )
        for function, column in metrics
    }


def metric_kinds(kinds, metrics):
    def kind(function, column):
        if function.startswith("count"):
            return "count"
        return kinds[column] if function in ("min", "max") else "rounded"

    return {f"{function}({column})": kind(function, column) for function, column in metrics}


def groups(rows, keys):
    found = {}
    for row in rows:
        found.setdefault(key_of(row, keys), []).append(row)
    return found


def rollup(stream, keys, metrics, function="rollup"):
    rows = [
        present({c: NoKey("NULL") if v is None else v for c, v in zip(keys, key, strict=True)} | measured(g, metrics))
        for key, g in groups(stream.rows, keys).items()
    ]
    calls = metric_kinds(stream.kinds, metrics)
    # A key that may read "NULL" has a kind of its own, which joins and evaluators leave alone.
    kinds = {key: stream.kinds[key] if all(key in row for row in stream.rows) else "label" for key in keys}
    order = order_before(stream.order, stream.kinds.keys() - set(keys))
    text = f'{function}({stream.text}, over="{",".join(keys)}", {", ".join(calls)})'
    return Stream(text, rows, kinds | calls, order, settled=len(order) >= len(keys))


def runs(stream, keys):
    return [list(run) for _, run in groupby(stream.rows, lambda row: key_of(row, keys))]


def unique(stream, keys, as_reduce=False):
    names = ",".join(keys)
    text = f'reduce({stream.text}, by="{names}", distinct())' if as_reduce else f'unique({stream.text}, over="{names}")'
    return replace(stream, text=text, rows=[run[0] for run in runs(stream, keys)])


def group(stream, keys, order, n):
    kept = [ordered(run, order)[:n] for run in runs(stream, keys)]
    text = f'reduce({stream.text}, by="{",".join(keys)}", group(sort="{spelled(order)}", n={n}))'
    rows = [members[0] | {"group": members} for members in kept]
    return Stream(text, rows, stream.kinds | {"group": "tuples"}, stream.order[: len(keys)])


def join(function, left, right, pairs):
    left_keys, right_keys = zip(*pairs, strict=True)
    matches = {key: rows for key, rows in groups(right.rows, right_keys).items() if None not in key}
    rows = []
    for row in left.rows:
        found = matches.get(key_of(row, left_keys), [])
        if function in ("intersect", "complement"):
            rows += [row] if bool(found) == (function == "intersect") else []
        else:
            rows += [row | other for other in found or ([{}] if "uter" in function else [])]
    on = ",".join(a if a == b else f"{a}={b}" for a, b in pairs)
    text = f'{function}({left.text}, {"hashed=" if "ash" in function else ""}{right.text}, on="{on}")'
    if function in ("intersect", "complement"):
        return replace(left, text=text, rows=rows)
    if function == "fullOuterJoin":
        joined = matches.keys() & groups(left.rows, left_keys).keys()
        rows += [row for row in right.rows if key_of(row, right_keys) not in joined]
        return Stream(text, rows, left.kinds | right.kinds, settled=False)
    order = order_before(left.order, right.kinds.keys() - {a for a, b in pairs if a == b})
    return Stream(text, rows, left.kinds | right.kinds, order, left.settled and right.settled)


def concatenated(function, streams, suffix=""):
    text = f"{function}({', '.join(stream.text for stream in streams)}{suffix})"
    kinds = {column: kind for stream in streams for column, kind in stream.kinds.items()}
    return Stream(text, [row for s in streams for row in s.rows], kinds, [], all(s.settled for s in streams))


def merge(streams, order):
    together = concatenated("merge", streams, f', on="{spelled(order)}"')
    return replace(together, rows=ordered(together.rows, order), order=order)


def cartesian_product(stream, lists, order):
    """`lists` maps new names to columns."""
    rows = []
    for row in stream.rows:
        choices = product(*(row.get(column, [None]) for column in lists.values()))
        rows += ordered([present(row | dict(zip(lists, items, strict=True))) for items in choices], order)
    items = [column if name == column else f"{column} as {name}" for name, column in lists.items()]
    items += [f'productSort="{spelled(order)}"'] if order else []
    text = f"cartesianProduct({stream.text}, {', '.join(items)})"
    kinds = stream.kinds | dict.fromkeys(lists, "word")
    return Stream(text, rows, kinds, order_before(stream.order, lists), stream.settled)


def fetch(stream, collection, key, unique_field, kinds):
    found = {doc[unique_field]: doc for doc in documents()[collection]}
    rows = [row | present({name: found.get(row.get(key), {}).get(name) for name in kinds}) for row in stream.rows]
    text = f'fetch({collection}, {stream.text}, on="{key}={unique_field}", fl="{",".join(kinds)}")'
    return Stream(text, rows, stream.kinds | kinds, order_before(stream.order, kinds), stream.settled)


def null(stream):
    return Stream(f"select(null({stream.text}), nullCount)", [{"nullCount": len(stream.rows)}], {"nullCount": "count"})
