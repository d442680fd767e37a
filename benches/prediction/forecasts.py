"""Next-day and next-week totals from 12 rolling origins, against exponential smoothing with a weekly season.

python3 forecasts.py FOLDER [LOG…] keeps its projects in FOLDER. It needs pandas and statsmodels.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from common import LOGS, ask, run

ORIGINS = 12
DAY = pd.Timedelta(days=1)
warnings.simplefilter("ignore")


def smoothing(days):
    """The mean and the 90% range of the totals of the next 1 and 7 days."""
    fitted = ETSModel(days.astype(float), error="add", seasonal="add", seasonal_periods=7).fit(disp=False)
    errors = np.random.default_rng(0).normal(0, np.sqrt(fitted.mse), (7, 4000))
    paths = np.asarray(fitted.simulate(7, anchor="end", repetitions=4000, random_errors=errors)).cumsum(axis=0)
    means = np.asarray(fitted.forecast(7)).cumsum()
    return {length: (means[length - 1], *np.quantile(paths[length - 1], [0.05, 0.95]).clip(0)) for length in (1, 7)}


def judged(came, mean, low, high):
    return abs(came - mean), high - low + 20 * max(low - came, came - high, 0), low <= came <= high


rows = []
for name in sys.argv[2:] or ["calls", "flights", "crashes", "subway"]:
    file, options = LOGS[name]
    times = pd.to_datetime(pd.read_csv(file).dropna().iloc[:, 0]).sort_values()
    days = pd.Series(1, times).resample("D").sum().iloc[1:-1]
    for place in np.linspace(len(days) // 2, len(days) - 7, ORIGINS).astype(int):
        origin = days.index[place]
        project = Path(sys.argv[1]) / f"{name}-{origin:%F}.eventlens"
        if not project.exists():
            run("fit", file, *options, "--until", f"{origin - pd.Timedelta(seconds=1):%FT%T}", "-o", project)
        for length, theirs in smoothing(days[:place]).items():
            # A forecast starts at the log's last event, and nothing came from then until midnight.
            ours = ask("forecast", project, "--horizon", f"{length}d")
            ours_came = times.between(pd.Timestamp(ours["start"]), pd.Timestamp(ours["end"]), inclusive="left").sum()
            came = times.between(origin, origin + length * DAY, inclusive="left").sum()
            ours_judged = judged(ours_came, ours["expected"], ours["low"], ours["high"])
            rows.append((name, length, *ours_judged, *judged(came, *theirs), ours["widening"]))

columns = ["log", "days", "error", "score", "held", "ets_error", "ets_score", "ets_held", "widening"]
table = pd.DataFrame(rows, columns=columns).groupby(["log", "days"]).mean()
table["error_ratio"] = table.error / table.ets_error
table["score_ratio"] = table.score / table.ets_score
print(table.round(2).to_string())
print(table[["error_ratio", "score_ratio", "held", "ets_held"]].mean().round(3).to_string())
