"""Times the way from a Polars frame to a log.

python python/benchmarks/from_polars.py [ROWS]
"""

import statistics
import sys
import time

import numpy as np
import polars as pl

import eventlens

RUNS = 3
LABELS = {"user": 80_000, "item": 19_950, "action": 50}


def made_up(rows: int) -> pl.DataFrame:
    """A year of events to the second, in order, among 100,000 labels."""
    random = np.random.default_rng(1)
    seconds = np.sort(random.integers(0, 365 * 86_400, rows))
    numbers = {name: (size * random.random(rows) ** 2).astype(np.int32) for name, size in LABELS.items()}
    frame = pl.DataFrame({"time": np.datetime64("2025-01-01", "us") + seconds * 1_000_000, **numbers})
    return frame.with_columns((name[0] + pl.col(name).cast(pl.String)).alias(name) for name in LABELS)


def main() -> None:
    frame = made_up(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
    cases = {
        "Text": lambda: frame,
        "Categories": lambda: frame.with_columns(pl.col(*LABELS).cast(pl.Categorical)),
        "Text, with a zone": lambda: frame.with_columns(pl.col("time").dt.convert_time_zone("Europe/Paris")),
        "Text, in no order": lambda: frame.sample(fraction=1, shuffle=True, seed=1),
    }
    print(f"| {frame.height:,} rows | Clock | Processor |\n|---|---|---|")
    for name, make in cases.items():
        table, runs = make(), []
        for _ in range(RUNS):
            clock, processor = time.perf_counter(), time.process_time()
            log = eventlens.read(table, progress=False)
            runs.append((time.perf_counter() - clock, time.process_time() - processor))
            assert log.inspect()["events"] == frame.height
            del log
        print(f"| {name} |", *(f"{statistics.median(seconds):.2f} s |" for seconds in zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
