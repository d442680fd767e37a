"""A made-up city in which trips fall off with distance: python3 city.py FOLDER keeps its files in FOLDER.

It prints the share of a station's 10 nearest on each map that are so on the ground. It needs pandas and scikit-learn.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.manifold import TSNE

from common import ask

STATIONS, TRIPS = 450, 85_000


def kept(drawn, ground):
    nearest = [np.argsort(cdist(places, places))[:, 1:11] for places in (drawn, ground)]
    return np.mean([len(set(ours) & set(true)) / 10 for ours, true in zip(*nearest)])


for seed in range(3):
    random = np.random.default_rng(seed)
    # In kilometres: a dense centre, and a long shore.
    ground = random.normal(0, [2.5, 6], (STATIONS, 2))
    busy = random.lognormal(0, 0.7, STATIONS)
    weights = np.outer(busy, busy) * np.exp(-cdist(ground, ground) / 1.5)
    starts, ends = np.divmod(random.choice(STATIONS**2, TRIPS, p=(weights / weights.sum()).ravel()), STATIONS)
    times = pd.Timestamp("2024-04-01") + pd.to_timedelta(random.integers(0, 30 * 86_400, TRIPS), unit="s")
    file = Path(sys.argv[1]) / "city.csv"
    pd.DataFrame({"time": times, "from": [f"s{at}" for at in starts], "to": [f"s{at}" for at in ends]}).to_csv(file, index=False)

    summary = ask("fit", file, "--modes", "from,to", "--rank", "auto")
    stations = [entity for entity in summary["modes"][0]["entities"] if entity["events"] >= 30]
    numbers = [int(station["name"][1:]) for station in stations]
    counts = np.zeros((STATIONS, STATIONS))
    np.add.at(counts, (starts, ends), 1)
    counts += counts.T
    lift = counts * counts.sum() / np.outer(counts.sum(0), counts.sum(0)).clip(1)
    vectors, strengths, _ = np.linalg.svd(np.log(lift.clip(1)))
    theirs = TSNE(random_state=0).fit_transform((vectors[:, :16] * strengths[:16])[numbers])
    ours = np.array([station["position"] for station in stations])
    print(f"rank {summary['rank']}: {kept(ours, ground[numbers]):.2f}; t-SNE {kept(theirs, ground[numbers]):.2f}", flush=True)
