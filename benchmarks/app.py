"""How soon the page appears, and how it answers while a study runs on 200 × 10,000: python benchmarks/app.py."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
from common import header, row

from markersift.datasets import make_cohort

PAUSE = 0.4  # As long as the page's own between two questions.


def answer_times(ask, is_over):
    """How long each answer took, until one of them says that the work is over."""
    seconds = []
    while True:
        start = time.perf_counter()
        page = ask()
        seconds.append(time.perf_counter() - start)
        if is_over(page):
            return np.array(seconds)
        time.sleep(PAUSE)


def measure(folder):
    X, y, _ = make_cohort(n_samples=200, n_features=10_000, random_state=0)
    y.to_frame().join(X).to_csv(folder / "data.csv", index_label="sample")
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    start = time.perf_counter()
    command = [sys.executable, "-m", "markersift", "app", "--no-browser", "--folder", str(folder / "studies")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stdout if line.startswith("http")).strip()

            def ask(path, **form):
                content = urlencode(form).encode() if form else None
                return browser.open(address.replace("/?", f"/{path}?"), content).read().decode()

            def report(step, path, is_over):
                seconds = answer_times(lambda: ask(path), is_over)
                row(step, time.perf_counter() - start, np.median(seconds), seconds.max())

            header("The page, in seconds", ["step", "until it is shown", "usual answer", "slowest answer"])
            report("the first page, from the command", "", lambda _: True)
            start = time.perf_counter()
            ask("studies", **{"path-data": folder / "data.csv", "changed": "target", "target": y.name})
            report("what was read", "studies/1", lambda page: "What was read" in page)
            report("and the quick ranking", "studies/1", lambda page: "The search selects" in page)
            report("and the plots", "studies/1", lambda page: "data-busy" not in page)
            start = time.perf_counter()
            ask("studies/1/run", start="yes")
            report("a study on all cores", "studies/1/results", lambda page: "data-busy" not in page)
        finally:
            server.kill()


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        measure(Path(folder))
