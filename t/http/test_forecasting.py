"""Forecasts, intervals and likelihoods beside statsmodels. docs/forecasting.md states these tolerances."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.stats import norm
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.holtwinters import ExponentialSmoothing
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.stattools import acf, pacf

from numeric import array, evaluate

STEPS = 26


@pytest.fixture(autouse=True)
def quiet_statsmodels():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def seasonal(period, factor):
    return [1, *[0] * (period - 1), factor]


def generate(seed, count, ar=([1],), ma=([1],), drift=0.0):
    """Noise through the products of these polynomials in the lag."""
    left, right = [1], [1]
    for factor in ar:
        left = np.convolve(left, factor)
    for factor in ma:
        right = np.convolve(right, factor)
    noise = np.random.default_rng(seed).normal(size=count + 60)
    return 50 + drift * np.arange(count) + lfilter(right, left, noise)[60:]


def fit_and_forecast(gateway, call, level=95):
    [answer] = gateway.stream(f"let(m={call}, f=forecast(m, {STEPS}, level={level}), tuple(model=m, steps=f))")
    return answer["model"], np.array(
        [[step[key] for key in ("forecast", "lower", "upper")] for step in answer["steps"]]
    )


def assert_band(ours, means, deviations, share, level=95):
    """The forecasts and both ends of their intervals agree within this share of the standard error."""
    reach = norm.ppf(0.5 + level / 200)
    theirs = means[:, None] + np.outer(deviations, [0, -reach, reach])
    assert np.max(np.abs(ours - theirs) / deviations[:, None]) < share


ARIMA = {
    "ar2": ((2, 0, 0), (), True, generate(1, 150, ar=[[1, -0.5, 0.3]])),
    "arma": ((1, 0, 1), (), True, generate(2, 200, ar=[[1, -0.8]], ma=[[1, 0.4]])),
    "integrated": ((1, 1, 2), (), False, generate(3, 200, ar=[[1, -1], [1, 0.6]], ma=[[1, 0.2, 0.5]])),
    "drift": ((0, 1, 1), (), True, generate(4, 120, ar=[[1, -1]], ma=[[1, -0.5]], drift=0.7)),
    "twice-integrated": ((0, 2, 1), (), False, generate(5, 90, ar=[[1, -1], [1, -1]], ma=[[1, -0.6]])),
    "quarterly": ((1, 0, 0), (1, 0, 1, 4), True, generate(6, 160, [[1, -0.4], seasonal(4, -0.7)], [seasonal(4, 0.3)])),
    "weekly": ((1, 0, 0), (1, 1, 0, 7), False, generate(7, 126, [[1, -0.5], seasonal(7, -1), seasonal(7, 0.4)])),
    "airline": (
        (0, 1, 1),
        (0, 1, 1, 12),
        False,
        generate(8, 96, [[1, -1], seasonal(12, -1)], [[1, -0.4], seasonal(12, -0.8)])
        + 6 * np.sin(np.arange(96) * np.pi / 6),
    ),
}


@pytest.mark.parametrize("name", ARIMA)
def test_arima_agrees_with_statsmodels(gateway, name):
    order, season, constant, series = ARIMA[name]
    orders = ", ".join(map(str, order + season))
    ours, band = fit_and_forecast(gateway, f"arima({array(series)}, {orders}, constant={str(constant).lower()})", 80)

    # A power of time whose differences are 1 makes its coefficient the mean of the differenced series.
    time = np.arange(len(series) + STEPS, dtype=float)[:, None] ** order[1]
    past, future = (time[:-STEPS], time[-STEPS:]) if constant else (None, None)
    model = SARIMAX(series, past, order=order, seasonal_order=season or (0, 0, 0, 0), initial_variance=1e10)
    coefficients = ours["ar"] + ours["ma"] + ours["seasonalAr"] + ours["seasonalMa"]
    same = model.filter([ours["mean"]] * constant + coefficients + [ours["sigma2"]], cov_type="none")
    refitted = model.fit(disp=False, cov_type="none")

    for theirs, likelihood_tolerance, share in (same, 1e-3, 1e-3), (refitted, 0.01, 0.01):
        assert ours["logLikelihood"] == pytest.approx(theirs.llf, abs=likelihood_tolerance)
        ahead = theirs.get_forecast(STEPS, exog=future)
        assert_band(band, ahead.predicted_mean, ahead.se_mean, share, 80)
    assert_allclose([ours["aic"], ours["aicc"], ours["bic"]], [same.aic, same.aicc, same.bic], atol=2e-3)


@pytest.mark.parametrize(("name", "period"), [("ar2", 1), ("drift", 1), ("weekly", 7), ("airline", 12)])
def test_auto_arima_does_as_well_as_the_true_orders(gateway, name, period):
    order, season, constant, series = ARIMA[name]
    chosen = evaluate(gateway, f"autoArima({array(series)}, {period})")
    orders = ", ".join(map(str, order + season))
    true = evaluate(gateway, f"arima({array(series)}, {orders}, constant={str(constant).lower()})")
    assert (chosen["d"], chosen["D"]) == (true["d"], true["D"])
    assert chosen["aicc"] <= true["aicc"] + 1e-6


def sales(seed, period, kind):
    random = np.random.default_rng(seed)
    count = 10 * max(period, 8) + 3
    level = 100 + np.cumsum(0.4 + np.cumsum(random.normal(0, 0.05, count)) + random.normal(0, 0.7, count))
    wave = np.sin(np.arange(count) * 2 * np.pi / period) + np.resize(random.normal(0, 0.3, period), count)
    wave *= np.linspace(0.7, 1.3, count)
    return (level * (1 + wave / 6) if kind == "multiplicative" else level + 12 * wave) + random.normal(size=count)


def first_state(summary):
    """The arguments that start statsmodels where the gateway started."""
    form = {"trend": "add", "initialization_method": "known"}
    form |= {"initial_level": summary["initialLevel"], "initial_trend": summary["initialTrend"]}
    if summary["period"] > 1:
        form |= {"seasonal": summary["seasonal"], "seasonal_periods": summary["period"]}
        form |= {"initial_seasonal": summary["initialSeason"]}
    return form


@pytest.mark.parametrize(
    ("period", "kind"),
    [(1, "additive"), (7, "additive"), (12, "additive"), (4, "multiplicative"), (12, "multiplicative")],
)
def test_holt_winters_agrees_with_statsmodels(gateway, period, kind):
    series = sales(period, period, kind)
    ours, band = fit_and_forecast(gateway, f"holtWinters({array(series)}, {period}, seasonal={kind})")
    same = ExponentialSmoothing(series, **first_state(ours)).fit(
        ours["alpha"], ours["beta"], ours["gamma"], optimized=False
    )
    assert ours["sigma2"] == pytest.approx(same.sse / len(series), rel=1e-9)

    seasons = {"seasonal": kind, "seasonal_periods": period} if period > 1 else {}
    refitted = ExponentialSmoothing(series, trend="add", **seasons).fit()
    assert ours["sigma2"] <= refitted.sse / len(series) * (1 + 1e-6)

    if kind == "additive":
        refitted = ETSModel(pd.Series(series), trend="add", **seasons).fit(disp=False, pgtol=1e-9, factr=10)
        assert ours["logLikelihood"] == pytest.approx(refitted.llf, abs=0.02)
        ahead = refitted.get_prediction(len(series), len(series) + STEPS - 1)
        assert_band(band, np.asarray(ahead.predicted_mean), np.sqrt(np.asarray(ahead.forecast_variance)), 0.02)
    else:
        # There is no formula, so statsmodels simulates.
        errors = np.random.default_rng(0).normal(0, ours["sigma2"] ** 0.5, (STEPS, 40000))
        paths = same.simulate(STEPS, repetitions=errors.shape[1], error="add", random_errors=errors)
        assert_band(band, paths.mean(axis=1), paths.std(axis=1), 0.05)


def test_holt_winters_with_a_long_period_keeps_its_first_guess(gateway):
    series = sales(1, 70, "additive")
    ours = evaluate(gateway, f"holtWinters({array(series)}, 70)")
    model = ExponentialSmoothing(series, **first_state(ours))
    weights = np.array([ours["alpha"], ours["beta"], ours["gamma"]])
    for nudge in *np.eye(3), *-np.eye(3):
        nearby = model.fit(*np.clip(weights + nudge / 100, 0, 1), optimized=False)
        assert ours["sigma2"] <= nearby.sse / len(series) * (1 + 1e-9)


@pytest.mark.parametrize(("count", "lags"), [(50, None), (400, 30), (3000, 200)])
def test_correlations_agree_with_statsmodels(gateway, count, lags):
    series = generate(count, count, ar=[[1, -0.6], seasonal(12, -0.5)])
    arguments = array(series) + (f", {lags}" if lags else "")
    expected = acf(series, nlags=lags)
    assert_allclose(evaluate(gateway, f"acf({arguments})"), expected, atol=1e-10)
    assert_allclose(evaluate(gateway, f"pacf({arguments})"), pacf(series, len(expected) - 1, "ldb"), atol=1e-10)
