"""Held-out scores of the default model, in nats per event: python3 scores.py [LOG…]"""

import sys

from common import LOGS, ask

KEYS = ["heldout_per_event", "recent_counts_per_event", "count_table_per_event", "heldout_all_per_event", "scored_share"]

print("log", *KEYS)
for name in sys.argv[1:] or LOGS:
    file, options = LOGS[name]
    summary = ask("fit", file, *options)
    print(f"{name:9}", *(f"{summary[key]:8.3f}" for key in KEYS), flush=True)
