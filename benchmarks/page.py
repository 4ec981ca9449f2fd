"""Time the callers' page at two sizes of study, through a real server.

    python benchmarks/page.py [--subjects 1000 100000] [--list-size 50] [--repeats 20]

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
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urljoin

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
        opening, page = timed(self.open, "/lists/2")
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


def measure(n, options):
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(make_study(Path(folder), n, options.list_size)) as address,
    ):
        caller, manager = Caller(address), Caller(address)
        opening, saving = zip(*(caller.time_a_call() for _ in range(options.repeats)), strict=True)
        return {
            "Open the worklist": median(opening),
            "Save an answer": median(saving),
            "Slowest save while a list is drawn": slowest_save(caller, manager.draw),
            "Slowest save while figures are worked out": slowest_save(caller, manager.wait_for_figures),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, nargs=2, default=[1000, 100_000])
    parser.add_argument("--list-size", type=int, default=50)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    small, large = (measure(n, options) for n in options.subjects)
    print_header("Milliseconds", *(f"{n:,} subjects" for n in options.subjects), "Ratio")
    for step in small:
        print_row(
            step, milliseconds(small[step]), milliseconds(large[step]), f"{large[step] / small[step]:.2f}"
        )


if __name__ == "__main__":
    main()
