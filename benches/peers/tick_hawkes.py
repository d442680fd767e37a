"""Times and scores a multivariate Hawkes process from tick, on the split that `eventlens fit` uses.

python3 tick_hawkes.py LOG.csv reads a time to the second and two columns of labels.
It needs pandas, tick, and numpydoc and six, which tick does not ask for.
The process is over the first column, with a baseline for each hour of the day. The second is drawn from a table.
"""

import sys
import time

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tick.hawkes import HawkesSumExpKern

# Times are in minutes, since in hours the solver does not converge. These are delays of 1 minute and 30.
DECAYS = np.array([1.0, 1 / 30])
HELD_OUT = 0.2
# Least squares leaves some rates at zero, so this part of each goes by the label's share.
FLOOR = 0.01


def log_likelihood(model: HawkesSumExpKern, times: NDArray[np.float64], labels: NDArray[np.int64], first: int) -> float:
    """Of the events from `first` on, given all earlier ones."""
    mean_rates = np.bincount(labels[:first]) / times[first - 1]
    children = model.adjacency.sum(axis=0)
    waiting = np.zeros(children.shape)
    total = 0.0
    for event in range(1, len(times)):
        waiting[labels[event - 1]] += 1
        gap, label = times[event] - times[event - 1], labels[event]
        left = np.exp(-DECAYS * gap)
        if event >= first:
            baseline = model.baseline[:, int(times[event] / 60 % 24)]
            rate = baseline[label] + (model.adjacency[label] * waiting * left * DECAYS).sum()
            due = baseline.sum() * gap + (children * waiting * (1 - left)).sum()
            total += np.log((1 - FLOOR) * rate + FLOOR * mean_rates[label])
            total -= (1 - FLOOR) * due + FLOOR * mean_rates.sum() * gap
        waiting *= left
    return total


def main(path: str) -> None:
    started = time.perf_counter()
    rows = pd.read_csv(path).dropna()
    seconds = (pd.to_datetime(rows.iloc[:, 0]) - pd.Timestamp(rows.iloc[0, 0]).normalize()).dt.total_seconds()
    rows["times"] = (seconds + np.random.default_rng(0).random(len(rows))) / 60
    rows = rows.sort_values("times")
    first = len(rows) - round(HELD_OUT * len(rows))
    labels, partners = (pd.factorize(rows.iloc[:, column].str.lower())[0] for column in (1, 2))
    is_known = (labels <= labels[:first].max()) & (partners <= partners[:first].max())
    times, labels, partners = rows.times.to_numpy()[is_known], labels[is_known], partners[is_known]

    model = HawkesSumExpKern(DECAYS, n_baselines=24, period_length=1440.0, C=1e6, max_iter=1000)
    model.fit([times[:first][labels[:first] == label] for label in range(labels.max() + 1)], times[first - 1])
    table = np.tile(np.bincount(partners[:first]) * 50 / first, (labels.max() + 1, 1))
    np.add.at(table, (labels[:first], partners[:first]), 1)
    took = time.perf_counter() - started

    chances = (table / table.sum(axis=1, keepdims=True))[labels[first:], partners[first:]]
    score = (log_likelihood(model, times, labels, first) + np.log(chances).sum()) / len(chances) + np.log(60)
    print(f"{took:.1f} s to read and fit; {score:.3f} nats per held-out event, with rates per hour")


if __name__ == "__main__":
    main(sys.argv[1])
