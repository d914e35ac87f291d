"""Each model function with one argument at a time replaced by an awkward one: an answer or an error, no crash."""

import pytest

from client import QueryError

NAN, INFINITY = "sqrt(-1)", "exp(1000)"
NUMBERS = ["0", "-1", "0.5", "1e300", "1e-300", "9223372036854775807", NAN, INFINITY, "null", '"x"']
VECTORS = [
    "array()",
    "array(3)",
    "zeros(16)",
    "ones(16)",
    "rev(natural(16))",
    "array(1, null)",
    "append(ones(15), array(2))",
]
VECTORS += [
    f"scale({factor}, scalarSubtract(8, natural(16)))" for factor in ("2e307", "1e140", "1e-320", NAN, INFINITY)
]
MATRICES = [f"transpose(matrix({vector}, {vector}))" for vector in VECTORS] + ["matrix(y)", "transpose(matrix(y))"]
OBJECTS = ["cosine()", "haversineMeters()", "regress(x, y)", "lerp(x, y)", "convexHull(m)", "dbscan(m, 0, 9)", "docs"]

VARIABLES = """x=natural(16), y=scalarAdd(2, sin(x)), m=setColumnLabels(transpose(matrix(x, y)), array("a", "b")),
    docs=list(tuple(id=a, at="1,2", terms=array("oak", "elm")), tuple(at="3,4", terms=array("elm")))"""

# What each call is wrapped in, so that its result gets used too.
USES = {
    "tuple(a=predict(f, x), b=integral(derivative(f)), c=integral(f, 1, 2))": [
        *[(name, "x", "y") for name in ("lerp", "spline", "akima", "loess", "harmfit")],
        ("gaussfit", "x", "sin(scale(0.2, x))"),
        ("polyfit", "x", "y", "3"),
        ("oscillate", "1", "2", "3"),
    ],
    "tuple(f=f, a=predict(f, m))": [
        ("olsRegress", "m", "y"),
        ("knnRegress", "m", "y", "3", "canberra()"),
        ("bicubicSpline", "x", "x", "matrixMult(transpose(matrix(x)), matrix(y))"),
    ],
    "tuple(f=f, a=getCluster(f, 0))": [
        ("kmeans", "m", "3"),
        ("multiKmeans", "m", "3", "2"),
        ("fuzzyKmeans", "m", "3"),
        ("dbscan", "m", "2", "1", "manhattan()"),
    ],
    "tuple(f=f, a=forecast(f, 9))": [
        ("arima", "y", "1", "1", "1", "1", "0", "1", "3"),
        ("autoArima", "y", "4"),
        ("holtWinters", "y", "4"),
    ],
    "tuple(f=f)": [
        *[(name, "y", "3") for name in ("movingAvg", "movingMedian", "movingMAD", "diff", "acf", "pacf")],
        *[(name, "x", "y") for name in ("regress", "conv", "finddelay", "distance")],
        *[(name, "m") for name in ("distance", "convexHull", "enclosingDisk")],
        ("expMovingAvg", "y", "3", "0.5"),
        ("fft", "y"),
        ("ifft", "fft(y)"),
        ("predict", "spline(x, y)", "2"),
        ("predict", "knnRegress(m, y, 2, scale=true, robust=true)", "m"),
        ("integral", "akima(x, y)", "1", "2"),
        ("knn", "m", "array(1, 2)", "3", "chebyshev()"),
        ("getCluster", "kmeans(m, 2)", "1"),
        ("projectToBorder", "convexHull(m)", "m"),
        ("forecast", "arima(y, 1, 0, 0)", "3"),
        ("termVectors", "docs"),
        ("topFeatures", "m", "1"),
        ("featureSelect", "m", 'array("b")'),
    ],
}
CALLS = [pytest.param(use, *call[:1], call[1:], id=call[0]) for use, calls in USES.items() for call in calls]


@pytest.mark.parametrize(("use", "function", "arguments"), CALLS)
def test_awkward_arguments(gateway, use, function, arguments):
    def run(values):
        return gateway.stream(f"let({VARIABLES}, f={function}({', '.join(values)}), {use})")

    assert run(arguments)
    for place in range(len(arguments)):
        for awkward in NUMBERS + VECTORS + MATRICES + OBJECTS:
            try:
                assert run([*arguments[:place], awkward, *arguments[place + 1 :]])
            except QueryError as error:
                assert "(line " in str(error), f"{awkward} as argument {place + 1}"
