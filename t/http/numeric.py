"""Numbers into expressions, and values out of answers."""


def array(numbers):
    return f"array({', '.join(repr(float(number)) for number in numbers)})"


def matrix(rows):
    return f"matrix({', '.join(map(array, rows))})"


def evaluate(client, expression, **variables):
    """The value of an evaluator, which may use the variables."""
    bindings = "".join(f"{name}={value}, " for name, value in variables.items())
    [answer] = client.stream(f"let({bindings}tuple(value={expression}, beside=it))")
    return answer["value"]
