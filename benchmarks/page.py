"""Time the callers' page at two sizes of study, through a real server.

    python benchmarks/page.py [--subjects 1000 100000] [--list-size 50] [--repeats 50]

A fifth of each cohort has been answered. Figures are medians, except those taken while the server is
busy, which are the slowest. A save includes the page that follows it.
"""

import argparse
import html
import logging
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urljoin

import numpy as np
import requests
from study_commands import answered, write_cohort
from timing import milliseconds, print_header, print_row, timed

from survquery import Study

#: Seconds between a caller's saves while the server is busy.
PAUSE = 0.1


def make_study(folder, n, list_size):
    event_dates = write_cohort(folder / "cohort.csv", n, 20)
    columns = {"id": "id", "entry": "entered", "contact": "phone"}
    study = Study.create(folder / "study.db", folder / "cohort.csv", **columns, strategy="random", seed=0)
    study.record(answered(study.next(n // 5).frame(), event_dates))
    study.next(list_size)
    study.update(strategy="default")
    return study


@contextmanager
def serving(study):
    command = [sys.executable, "-m", "survquery", "serve", study.path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


class Caller:
    def __init__(self, address):
        self.address, self.session = address, requests.Session()
        self.session.trust_env = False
        self.open(address)

    def open(self, path):
        return self.send("GET", path)

    def send(self, method, path, **options):
        response = self.session.request(method, urljoin(self.address, path), **options)
        response.raise_for_status()
        return response

    def submit(self, page, kind, **typed):
        action, body = re.search(
            f'<form class="{kind}".*? action="(.*?)"(.*?)</form>', page.text, re.S
        ).groups()
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', body))
        return self.send("POST", html.unescape(action), data=hidden | typed | {"by": "benchmark"})

    def time_a_call(self):
        """Seconds to open the list and to save an answer, which is then undone."""
        opening, page = timed(self.open, "/")
        saving, page = timed(self.submit, page, "answer", outcome="event-free", when="t")
        self.submit(page, "undo")
        return opening, saving

    def draw(self):
        self.submit(self.open("/lists"), "stack", n=50)

    def wait_for_figures(self):
        while "Validated figures" not in self.open("/progress").text:
            pass


def slowest_save(caller, other_work):
    with ThreadPoolExecutor(1) as pool:
        work, saves = pool.submit(other_work), []
        while not (saves and work.done()):
            saves.append(caller.time_a_call()[1])
            time.sleep(PAUSE)
        work.result()
    return max(saves)


def measure(options):
    """Seconds for each step, at each size. The sizes take turns, so that other load falls on both alike."""
    with ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in options.subjects]
        studies = [
            make_study(*pair, options.list_size) for pair in zip(folders, options.subjects, strict=True)
        ]
        addresses = [stack.enter_context(serving(study)) for study in studies]
        callers, managers = ([Caller(address) for address in addresses] for _ in range(2))
        calls = [[caller.time_a_call() for caller in callers] for _ in range(options.repeats)]
        opening, saving = np.median(calls, axis=0).T
        pairs = list(zip(callers, managers, strict=True))
        return {
            "Open the worklist": opening,
            "Save an answer": saving,
            "Slowest save while a list is drawn": [slowest_save(c, m.draw) for c, m in pairs],
            "Slowest save while figures are worked out": [
                slowest_save(c, m.wait_for_figures) for c, m in pairs
            ],
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, nargs=2, default=[1000, 100_000])
    parser.add_argument("--list-size", type=int, default=50)
    parser.add_argument("--repeats", type=int, default=50)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    steps = measure(options)
    print_header("Milliseconds", *(f"{n:,} subjects" for n in options.subjects), "Ratio")
    for step, (small, large) in steps.items():
        print_row(step, milliseconds(small), milliseconds(large), f"{large / small:.2f}")


if __name__ == "__main__":
    main()
