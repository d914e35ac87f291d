"""Inputs large enough to take the quick ways, beside the plain definitions and Solr. Small ones are cases."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import curve_fit
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.stats import linregress

from numeric import array, evaluate, matrix

MEASURES = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev", "canberra": "canberra"}


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.mark.parametrize("width", [1, 2, 7, 64, 257, 700, 2900])
def test_moving_windows(gateway, random, width):
    series = np.round(random.normal(100, 20, 3000), 1)
    series[1500] = 1e18
    windows = sliding_window_view(series, width)
    means = windows.mean(axis=1)
    expected = {
        "movingAvg": means,
        "movingMedian": np.median(windows, axis=1),
        "movingMAD": np.abs(windows - means[:, None]).mean(axis=1),
    }
    for function, values in expected.items():
        assert_allclose(evaluate(gateway, f"{function}({array(series)}, {width})"), values, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize(
    ("first", "second"),
    [(5000, 3), (1500, 1200), (2500, 2600), (2100, 4000), (4000, 4192), (15000, 300), (19000, 2400), (30000, 3000)],
)
def test_convolution(gateway, random, first, second):
    a, b = random.normal(size=first), random.normal(size=second)
    assert_allclose(evaluate(gateway, f"conv({array(a)}, {array(b)})"), np.convolve(a, b), atol=1e-10)
    a, b = np.round(a), np.round(b)
    assert_array_equal(evaluate(gateway, f"conv({array(a)}, {array(b)})"), np.convolve(a, b))


def test_delay_between_long_signals(gateway, random):
    signal = random.normal(size=4000)
    assert evaluate(gateway, f"finddelay({array(signal[:3000])}, {array(signal[317:])})") == 317


@pytest.mark.parametrize("size", [1, 2, 4, 2048, 32768])
def test_fourier(gateway, random, size):
    real, imaginary = random.normal(size=(2, size))
    spectrum = np.fft.fft(real)
    assert_allclose(evaluate(gateway, f"fft({array(real)})"), [spectrum.real, spectrum.imag], atol=1e-10)
    assert_allclose(
        evaluate(gateway, f"ifft({matrix([real, imaginary])})"), np.fft.ifft(real + 1j * imaginary).real, atol=1e-12
    )


@pytest.mark.parametrize("bandwidth", [0.02, 0.25, 1])
@pytest.mark.parametrize("spacing", ["even", "uneven", "gap"])
def test_loess_equals_solr(gateway, solr, random, spacing, bandwidth):
    steps = np.ones(800) if spacing == "even" else random.exponential(size=800)
    steps[120] += 3000 * (spacing == "gap")
    x = np.cumsum(steps)
    y = 50 + 10 * np.sin(x / 60) + random.standard_t(2, 800)
    expression = f"loess({array(x)}, {array(y)}, bandwidth={bandwidth})"
    assert_allclose(evaluate(gateway, expression), evaluate(solr, expression), rtol=1e-7)


def test_loess_is_the_same_over_timestamps(gateway, random):
    y = array(random.normal(10, 1, 500))
    assert_allclose(
        evaluate(gateway, f"loess(sequence(500, 1700000000000, 1000), {y})"),
        evaluate(gateway, f"loess({y})"),
        rtol=1e-9,
    )


def test_least_squares_over_several_blocks(gateway, random):
    inputs = random.normal(size=(2500, 20))
    y = inputs @ random.normal(size=20) + random.normal(3, 1, 2500)
    design = np.column_stack([np.ones(2500), inputs])
    model = evaluate(gateway, f"olsRegress(transpose({matrix(inputs.T)}), {array(y)})")
    assert_allclose(model["regressionParameters"], np.linalg.lstsq(design, y, rcond=None)[0], atol=1e-12)
    assert_allclose(model["regressionParametersVariance"], np.linalg.inv(design.T @ design), atol=1e-15)

    x = inputs[:, 0]
    assert_allclose(
        evaluate(gateway, f"polyfit({array(x)}, {array(y)}, 9)"), np.polynomial.Polynomial.fit(x, y, 9)(x), atol=1e-9
    )
    assert evaluate(gateway, f"regress({array(x)}, {array(y)})")["significance"] == pytest.approx(
        linregress(x, y).pvalue, rel=1e-8, abs=0
    )


@pytest.mark.parametrize(("count", "frequency"), [(60, 0.05), (60, 2.9), (300, 0.7), (3000, 0.013), (3000, 1.9)])
@pytest.mark.parametrize("even", [True, False])
def test_harmfit_finds_the_best_wave(gateway, random, count, frequency, even):
    def wave(x, amplitude, frequency, phase):
        return amplitude * np.cos(frequency * x + phase)

    x = np.arange(count) if even else random.uniform(0, count, count)
    y = wave(x, 3, frequency, 1) + random.normal(size=count)
    best, _ = curve_fit(wave, x, y, [3, frequency, 1], xtol=1e-13, ftol=1e-13)
    assert_allclose(evaluate(gateway, f"harmfit({array(x)}, {array(y)})"), wave(x, *best), atol=1e-4)


@pytest.mark.parametrize("noise", [0.01, 2])
def test_gaussfit_finds_the_best_bell(gateway, random, noise):
    def bell(x, height, mean, width):
        return height * np.exp(-(((x - mean) / width) ** 2) / 2)

    x = random.uniform(1000, 1100, 1500)
    y = bell(x, 10, 1030, 8) + random.normal(0, noise, 1500)
    best, _ = curve_fit(bell, x, y, [10, 1030, 8], xtol=1e-13, ftol=1e-13)
    assert_allclose(evaluate(gateway, f"gaussfit({array(x)}, {array(y)})"), bell(x, *best), atol=1e-4)


@pytest.mark.parametrize("measure", [*MEASURES, "cosine"])
def test_distances_between_many_columns(gateway, random, measure):
    cells = random.normal(size=(9, 37))
    assert_allclose(
        evaluate(gateway, f"distance({matrix(cells)}, {measure}())"),
        cdist(cells.T, cells.T, MEASURES.get(measure, measure)),
        atol=1e-8,
    )


@pytest.mark.parametrize("dimensions", [1, 2, 12])
@pytest.mark.parametrize("measure", MEASURES)
def test_nearest_neighbours_with_many_ties(gateway, random, measure, dimensions):
    known, asked = random.integers(-6, 7, (700, dimensions)), random.integers(-6, 7, (50, dimensions))
    outcomes = random.normal(size=700)
    nearest = np.argsort(cdist(asked, known, MEASURES[measure]), axis=1, kind="stable")[:, :5]
    model = f"knnRegress({matrix(known)}, {array(outcomes)}, 5, {measure}())"
    assert_allclose(evaluate(gateway, f"predict({model}, {matrix(asked)})"), outcomes[nearest].mean(axis=1))


@pytest.mark.parametrize(
    ("measure", "radius", "neighbours"),
    [
        ("euclidean", 2, 4),
        ("euclidean", 30, 400),
        ("manhattan", 2, 2),
        ("chebyshev", 0, 1),
        ("earthMovers", 2, 4),
        ("cosine", 1e-5, 6),
        ("haversineMeters", 250000, 4),
    ],
)
def test_dbscan_equals_solr(gateway, solr, random, measure, radius, neighbours):
    points = matrix(random.integers(1, 55, (900, 2)))
    expression = f"zplot(clusters=dbscan({points}, {radius}, {neighbours}, {measure}()))"
    ours, theirs = (
        sorted((t["cluster"], t["x"], t["y"]) for t in client.stream(expression)) for client in (gateway, solr)
    )
    assert len({cluster for cluster, _, _ in theirs}) > 1 or neighbours == 400
    assert ours == theirs


@pytest.mark.parametrize("dimensions", [2, 19])
def test_kmeans_ends_where_no_row_would_move(gateway, random, dimensions):
    points = random.normal(size=(1200, dimensions))
    centroids = np.array(evaluate(gateway, f"getCentroids(kmeans({matrix(points)}, 7))"))
    nearest = cdist(points, centroids).argmin(axis=1)
    assert_allclose(centroids, [points[nearest == cluster].mean(axis=0) for cluster in range(7)], atol=1e-12)


@pytest.mark.parametrize("fuzziness", [1.2, 1.7, 2])
def test_fuzzy_kmeans_ends_at_its_fixed_point(gateway, random, fuzziness):
    points = random.normal(size=(300, 2)) + 4 * random.integers(0, 2, (300, 2))
    [found] = gateway.stream(
        f"let(k=fuzzyKmeans({matrix(points)}, 4, fuzziness={fuzziness}),"
        " tuple(c=getCentroids(k), u=getMembershipMatrix(k)))"
    )
    closeness = cdist(points, found["c"]) ** (-2 / (fuzziness - 1))
    assert_allclose(found["u"], closeness / closeness.sum(axis=1, keepdims=True), atol=1e-10)
    weights = np.array(found["u"]).T ** fuzziness
    assert_allclose(found["c"], weights @ points / weights.sum(axis=1, keepdims=True), atol=0.01)


@pytest.mark.parametrize("shape", ["cloud", "grid", "circle"])
def test_hull_and_disk(gateway, random, shape):
    angles = random.uniform(0, 2 * np.pi, 500)
    points = {
        "cloud": random.normal(40, 1, (2000, 2)),
        "grid": random.integers(0, 9, (60, 2)),
        "circle": np.column_stack([np.cos(angles), np.sin(angles)]),
    }[shape]
    [found] = gateway.stream(
        f"let(m={matrix(points)}, h=convexHull(m), d=enclosingDisk(m), tuple(corners=getVertices(h),"
        " area=getArea(h), centre=getCenter(d), radius=getRadius(d), support=getSupportPoints(d)))"
    )
    hull = ConvexHull(points)
    assert sorted(found["corners"]) == sorted(points[hull.vertices].tolist())
    assert found["area"] == pytest.approx(hull.volume)

    assert cdist([found["centre"]], points).max() == pytest.approx(found["radius"])
    # No smaller disk holds points on the edge that leave no half of it empty.
    spokes = np.array(found["support"]) - found["centre"]
    assert_allclose(np.hypot(*spokes.T), found["radius"])
    bearings = np.sort(np.arctan2(*spokes.T))
    assert np.diff([*bearings, bearings[0] + 2 * np.pi]).max() <= np.pi + 1e-9


def test_analyze_needs_an_allowed_collection(nginx, gateway):
    server = nginx.gateway("solrstream_collections authors;")
    assert server.query('analyze("a b", blurb)', "books").status == 403
    assert "must name a collection" in gateway.request("/stream", form={"expr": 'analyze("a b", blurb)'}).error()


def test_analyze_more_words_than_one_round_of_requests_takes(gateway):
    words = [f"Wé{number}" for number in range(12000)]
    assert evaluate(gateway, f'analyze("{" ".join(words)}", blurb)') == [word.lower() for word in words]
