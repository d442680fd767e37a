"""`check` and `update` on real logs: python3 newer.py FOLDER [LOG…] keeps its files in FOLDER. It needs pandas.

A project of all but the last 14 whole days checks the first of them, and is updated with all 14.
"""

import resource
import sys
from pathlib import Path

import pandas as pd

from common import LOGS, ask


def timed(*words):
    """An answer, and the processor time that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    answer = ask(*words)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return answer, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


folder = Path(sys.argv[1])
for name in sys.argv[2:] or ["calls", "flights", "crashes", "subway"]:
    file, options = LOGS[name]
    log = pd.read_csv(file)
    days = pd.to_datetime(log.iloc[:, 0]).dt.normalize()
    cut = days.max() - pd.Timedelta(days=14)
    old, new, day, project = (folder / f"{name}-{part}" for part in ["old.csv", "new.csv", "day.csv", "old.eventlens"])
    for path, rows in [(old, days < cut), (new, days >= cut), (day, days == cut)]:
        log[rows].to_csv(path, index=False)
    ask("fit", old, *options, "-o", project)
    check, checking = timed("check", project, day)
    updated, updating = timed("update", project, new, "-o", folder / f"{name}-updated.eventlens")
    fresh, fitting = timed("fit", file, *options, "-o", folder / f"{name}.eventlens")
    print(
        f"{name:9} check {checking:.2f} s, {len(check['alerts'])} alerts;",
        f"update {updating:.1f} s, {updated['heldout_per_event']:.3f}; fit {fitting:.1f} s, {fresh['heldout_per_event']:.3f}",
        flush=True,
    )
