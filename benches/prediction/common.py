"""The logs of docs/results.md, and how to ask the program about them.

EVENTLENS_DATA names their folder, and PROGRAM the build to ask (default: target/release/eventlens).
"""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ["EVENTLENS_DATA"])
PROGRAM = os.environ.get("PROGRAM", ROOT / "target/release/eventlens")

# Each log's file, and the options that it is read with.
LOGS = {
    "calls": (DATA / "calls-911.csv", ["--resolution", "1s"]),
    "ufo": (DATA / "ufo-sightings.csv", ["--resolution", "900s", "--modes", "Shape Reported,State"]),
    "flights": (ROOT / "sample-data/flight-delays.csv", ["--resolution", "60s", "--modes", "airline,origin,destination"]),
    "bikes": (DATA / "league/bike-trips.csv", ["--resolution", "1s"]),
    "articles": (DATA / "league/article-views.csv", ["--resolution", "1s", "--modes", "person,article,action"]),
    "messages": (DATA / "league/messages.csv", ["--resolution", "1s"]),
    "subway": (DATA / "league/subway-delays.csv", ["--resolution", "60s"]),
    "crashes": (DATA / "league/road-crashes.csv", ["--resolution", "300s"]),
}


def run(*words):
    """What a command prints. Exit 3 is an alert of `check`, and no failure."""
    done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    return done.stdout


def ask(*words):
    return json.loads(run(*words, "--json"))
