import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eventlens

MANIFEST = Path(__file__).parents[2] / "Cargo.toml"


@pytest.fixture(scope="session")
def command_line():
    """Calls the program that EVENTLENS_PROGRAM names, or else builds it, and gives its JSON."""
    program = os.environ.get("EVENTLENS_PROGRAM")
    start = [program] if program else ["cargo", "run", "--quiet", "--manifest-path", MANIFEST, "--"]

    def call(*words):
        return json.loads(subprocess.run([*start, *words, "--json"], check=True, stdout=subprocess.PIPE).stdout)

    return call


@pytest.fixture(scope="session")
def calls():
    """Twelve weeks of calls in no order. From 15 April on, there are four times as many falls in the north."""
    random = np.random.default_rng(1)
    rows = 24_000
    frame = pd.DataFrame(
        {
            "created": pd.Timestamp("2024-03-04") + pd.to_timedelta(random.integers(0, 84 * 86_400, rows), unit="s"),
            "kind": random.choice(["Fall", "Fire", "Crash, minor", "火事", "<b>=1</b>"], rows),
            "place": pd.Categorical(random.choice(["North", "South", "East", "West"], rows)),
            "minutes": random.integers(1, 400, rows) / 4 + 0.125,
        }
    )
    rises = (frame.kind == "Fall") & (frame.place == "North") & (frame.created >= "2024-04-15")
    frame.loc[::50, "minutes"] = None
    return frame[rises | (random.random(rows) < 0.25)]


@pytest.fixture(scope="session")
def model(calls):
    return eventlens.read(calls).fit(epochs=2, rank=2)
