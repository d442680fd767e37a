"""Long work lets other threads run, shows its progress, and can be stopped."""

import signal
import threading
from pathlib import Path

import nbclient
import nbformat
import pytest

ENDLESS = {"epochs": 100_000, "rank": 2}


def test_another_thread_runs_during_a_fit_and_ctrl_c_cancels_it(model):
    training = threading.Event()

    def press_ctrl_c():
        training.wait()
        signal.raise_signal(signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(**ENDLESS, progress=lambda _: training.set())
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert model.changes()["changes"]


def test_progress_rises_and_an_exception_in_showing_it_cancels_the_work(model):
    shares = []

    def show(share):
        shares.append(share)
        if len(set(shares)) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        model.fit(**ENDLESS, progress=show)
    assert shares == sorted(shares) and 0 < shares[-1] < 1


def test_the_notebook_runs_and_draws(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "examples" / "flights.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("<svg" in data.get("text/html", data.get("image/svg+xml", "")) for data in shown) == 6
