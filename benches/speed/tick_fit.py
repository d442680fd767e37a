"""Prints the seconds that tick takes to fit a Hawkes process to a log: tick_fit.py LOG TIME_COLUMN MODE.

Needs `pip install tick numpydoc six pandas`. Reading the file is not timed.
"""

import sys
import time

import pandas as pd
from tick.hawkes import HawkesSumExpKern

path, time_column, mode = sys.argv[1:]
log = pd.read_csv(path, usecols=[time_column, mode]).dropna()
stamps = pd.to_datetime(log[time_column])
log["hours"] = (stamps - stamps.min().normalize()).dt.total_seconds() / 3600
training = log.sort_values("hours").head(int(0.8 * len(log)))
nodes = [events["hours"].to_numpy(copy=True) for _, events in training.groupby(mode)]

learner = HawkesSumExpKern(decays=[2.0], n_baselines=24, period_length=24.0, C=1e6, max_iter=1000)
started = time.perf_counter()
learner.fit(nodes)
print(time.perf_counter() - started)
