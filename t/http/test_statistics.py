"""Distributions, tests and orderings agree with SciPy, far into the tails; and `seed` repeats what is random."""

import numpy as np
import pytest
from scipy import stats

TAILS = [1e-200, 1e-30, 1e-9, 1e-3, 0.3]

DISTRIBUTIONS = {
    "normalDistribution(100, 15)": stats.norm(100, 15),
    "logNormalDistribution(0.5, 2)": stats.lognorm(0.5, scale=np.exp(2)),
    "betaDistribution(2, 5.5)": stats.beta(2, 5.5),
    "betaDistribution(0.7, 40)": stats.beta(0.7, 40),
    "betaDistribution(3000000, 7000000)": stats.beta(3e6, 7e6),
    "gammaDistribution(0.8, 3)": stats.gamma(0.8, scale=3),
    "gammaDistribution(40000, 0.5)": stats.gamma(40000, scale=0.5),
    "weibullDistribution(1.5, 200)": stats.weibull_min(1.5, scale=200),
    "triangularDistribution(0, 4, 20)": stats.triang(0.2, 0, 20),
    "uniformDistribution(0, 6)": stats.uniform(0, 6),
    "poissonDistribution(4.5)": stats.poisson(4.5),
    "poissonDistribution(90000)": stats.poisson(90000),
    "binomialDistribution(200, 0.3)": stats.binom(200, 0.3),
    "binomialDistribution(1000000000, 0.3)": stats.binom(10**9, 0.3),
    "geometricDistribution(0.002)": stats.geom(0.002, loc=-1),
    "uniformIntegerDistribution(-3, 10)": stats.randint(-3, 11),
    "zipFDistribution(5000, 1.2)": stats.zipfian(1.2, 5000),
}


def array(numbers):
    return f"array({', '.join(map(repr, np.asarray(numbers, float).tolist()))})"


def value(gateway, expression, **params):
    (answer,) = gateway.stream(expression, **params)
    return answer.get("return-value", answer)


def close(expected, tolerance=1e-9):
    return pytest.approx(expected.tolist() if isinstance(expected, np.ndarray) else expected, rel=tolerance, abs=1e-300)


def is_discrete(reference):
    return hasattr(reference.dist, "pmf")


def points_of(reference):
    """Whole deviations from the mean, and for a continuous distribution its quantiles far below."""
    points = reference.mean() + reference.std() * np.array([-30, -12, -4, -1, -0.2, 0, 0.4, 1, 4, 12, 30])
    return np.floor(points) if is_discrete(reference) else np.append(points, reference.ppf(TAILS))


@pytest.mark.parametrize(("name", "reference"), DISTRIBUTIONS.items(), ids=DISTRIBUTIONS)
def test_both_tails_and_the_density(gateway, name, reference):
    points = points_of(reference)
    above = ", ".join(f"probability(d, {x!r}, 1e300)" for x in points.tolist())
    got = value(
        gateway,
        f"let(d={name}, x={array(points)},"
        f" tuple(below=cumulativeProbability(d, x), above=array({above}), density=density(d, x)))",
    )
    assert got["below"] == close(reference.cdf(points), 1e-7)
    assert got["above"] == close(reference.sf(points), 1e-7)
    assert got["density"] == close((reference.pmf if is_discrete(reference) else reference.pdf)(points), 1e-7)


@pytest.mark.parametrize(("name", "reference"), DISTRIBUTIONS.items(), ids=DISTRIBUTIONS)
@pytest.mark.parametrize("draw", ["sample({}, 20000)", "monteCarlo(sample({}), 20000)"], ids=["at once", "singly"])
def test_samples_follow_their_distribution(gateway, name, reference, draw):
    draws = np.sort(value(gateway, draw.format(name), seed=1))
    points = np.unique(draws[::400])
    shares = np.searchsorted(draws, points, side="right") / len(draws)
    assert np.abs(shares - reference.cdf(points)).max() < 0.015


def samples(count, shift):
    generator = np.random.default_rng(count)
    return generator.normal(0, 1, count), generator.normal(shift, 1.3, count)


@pytest.mark.parametrize(("count", "shift"), [(3, 1), (12, 0.1), (40, 9), (900, 0.05), (900, 1), (6000, 0.4)])
def test_tests_of_samples(gateway, count, shift):
    x, y = samples(count, shift)
    short = y[: count * 2 // 3]
    got = value(
        gateway,
        f"let(x={array(x)}, y={array(y)}, s=copyOf(y, {len(short)}), tuple(welch=ttest(x, s), one=ttest(0, y),"
        " paired=pairedTtest(x, y), anova=anova(x, y, s), u=mannWhitney(x, s), ks=ks(x, s)))",
    )
    expected = {
        "welch": stats.ttest_ind(x, short, equal_var=False),
        "one": stats.ttest_1samp(y, 0),
        "paired": stats.ttest_rel(x, y),
        "anova": stats.f_oneway(x, y, short),
        "u": stats.mannwhitneyu(x, short, use_continuity=False, method="asymptotic"),
        "ks": stats.ks_2samp(x, short, method="exact"),
    }
    assert {key: test["p-value"] for key, test in got.items()} == close({k: t.pvalue for k, t in expected.items()})


@pytest.mark.parametrize("count", [1, 7, 140, 1000, 1001, 9000])
@pytest.mark.parametrize("z", [0.4, 0.9, 1.15, 1.16, 1.99, 2.01, 9])
def test_kolmogorov_smirnov_against_a_distribution(gateway, count, z):
    got = value(gateway, f"ks(uniformDistribution(0, {count}), sequence({count}, {z * count**0.5!r}, 1))")
    expected = stats.kstwo.sf(got["d-statistic"], count)
    assert got["d-statistic"] == close(min(max(z / count**0.5, 1 / count - z / count**0.5), 1))
    assert got["p-value"] == close(expected, 1e-3 if count > 1000 else 2e-5)


@pytest.mark.parametrize("scale", [1, 20])
def test_tests_of_counts(gateway, scale):
    table = np.array([[18, 55, 27, 9], [30, 48, 41, 0]]) * scale
    for function, power in [("chiSquareDataSet", 1), ("gtestDataSet", 0)]:
        got = value(gateway, f"{function}({array(table[0])}, {array(table[1])})")
        assert got["p-value"] == close(stats.chi2_contingency(table, lambda_=power)[1])


@pytest.mark.parametrize("count", [2, 33, 5000])
@pytest.mark.parametrize("levels", [3, 200, None], ids=["few levels", "some ties", "all magnitudes"])
def test_orderings(gateway, count, levels):
    generator = np.random.default_rng(7)
    if levels:
        x, y = (generator.permutation(np.arange(count) % levels - 1) * 0.1 for _ in range(2))
    else:
        x, y = generator.normal(size=(2, count)) * 10.0 ** generator.integers(-99, 99, (2, count))
    got = value(
        gateway,
        f"let(x={array(x)}, y={array(y)}, tuple(asc=asc(x), rank=rank(x), pairs=pairSort(x, y), p=percentile(x, 99),"
        " ps=percentile(x, array(25, 50)), tau=corr(x, y, type=kendalls), rho=corr(x, y, type=spearmans)))",
    )
    assert got["asc"] == sorted(x)
    assert got["rank"] == stats.rankdata(x).tolist()
    assert list(zip(*got["pairs"], strict=True)) == sorted(zip(x, y, strict=True))
    assert [got["p"], *got["ps"]] == close(np.percentile(x, [99, 25, 50], method="weibull"))
    assert [got["tau"], got["rho"]] == close([stats.kendalltau(x, y)[0], stats.spearmanr(x, y)[0]])


RANDOM = """tuple(
    draws=sample(normalDistribution(0, 1), 3),
    rounds=monteCarlo(sample(uniformDistribution(0, 1)), 3),
    chain=sample(markovChain(matrix(array(1, 1), array(1, 1))), 64))"""


def test_a_seed_repeats_random_results(gateway):
    first = value(gateway, RANDOM, seed=42)
    assert value(gateway, RANDOM, seed=42) == first
    for other in (value(gateway, RANDOM, seed=43), value(gateway, RANDOM), value(gateway, RANDOM)):
        assert all(other[key] != first[key] for key in first)
    assert value(gateway, RANDOM) != value(gateway, RANDOM)


def test_a_seed_must_be_an_integer(gateway):
    assert 'seed must be an integer, found "x"' in gateway.error(RANDOM, seed="x")
