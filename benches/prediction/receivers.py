"""Who is written to next: python3 receivers.py FOLDER keeps its files in FOLDER. It needs pandas and scikit-learn.

The model is fitted on the first 70% of the messages. Each of the last 15% is ranked, by the chance of its receiver
given its sender, against a receiver drawn from all the log's. The figure is the mean average precision over batches
of 200 true and 200 false pairs.
"""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from common import LOGS, run

folder = Path(sys.argv[1])
file, options = LOGS["messages"]
log = pd.read_csv(file)
fitted = int(0.7 * len(log))
true = log[int(0.85 * len(log)) :]
false = true.assign(receiver=np.random.default_rng(0).choice(log.receiver.unique(), len(true)))
log[:fitted].to_csv(folder / "fitted.csv", index=False)
log[fitted:].to_csv(folder / "history.csv", index=False)
pd.concat([true, false, true.assign(receiver="")]).to_csv(folder / "queries.csv", index=False)

run("fit", folder / "fitted.csv", *options, "-o", folder / "messages.eventlens")
answers = run("rates", folder / "messages.eventlens", folder / "queries.csv", "--history", folder / "history.csv")
of_true, of_false, of_sender = pd.read_csv(io.StringIO(answers)).rate_per_day.to_numpy().reshape(3, -1)
precisions = []
for first in range(0, len(true), 200):
    chances = np.concatenate([(rates / of_sender)[first : first + 200] for rates in (of_true, of_false)])
    precisions.append(average_precision_score(np.arange(len(chances)) < len(chances) / 2, chances))
print(f"average precision {np.mean(precisions):.4f}")
