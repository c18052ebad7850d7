"""Timing, and the rows of a result table."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil

ROOT = Path(__file__).parents[1]
SEEDS = (0, 1, 2)


def timed(function, *arguments, repeats=1, once=False):
    """The result and the least seconds. Anything under a second is tried three times, unless `once`."""
    best, done = float("inf"), 0
    while done < max(repeats, 3 if best < 1 and not once else 1):
        started = time.perf_counter()
        result = function(*arguments)
        best, done = min(best, time.perf_counter() - started), done + 1
    return result, best


def command(*arguments, folder=None):
    """Run `python *arguments`. Gives its seconds, all its processes' peak in GB, and its output."""
    started, peak = time.perf_counter(), 0
    with TemporaryFile("w+") as output:
        process = psutil.Popen(
            [sys.executable, *map(str, arguments)], cwd=folder, stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak,
                    sum(
                        each.memory_info().rss
                        for each in [process, *process.children(recursive=True)]
                    ),
                )
                process.wait(0.25)
        spent = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if process.returncode:
        raise RuntimeError(text[-3000:])
    return spent, peak / 2**30, text


def seconds(value):
    return f"{value * 1000:.3g} ms" if value < 0.1 else f"{value:.3g} s"


def row(what, ours, peer="", result="", target="", met=True):
    return what, ours, peer, result, f"{target}: {'met' if met else '**missed**'}" if target else ""


def at_most(what, ratio, limit):
    return row(what, f"{ratio:.3f}", target=f"at most {limit}", met=ratio <= limit)


def speed(what, ours, peer, at_least=None, scores=None):
    """With `scores`, ours and the peer's, the target also asks for no loss beyond 0.2 point."""
    shown = [seconds(each) for each in (ours, peer)]
    if scores:
        shown = [f"{time}, {score:.2%}" for time, score in zip(shown, scores, strict=True)]
    met = at_least and peer / ours >= at_least and (not scores or scores[0] >= scores[1] - 0.002)
    return row(
        what, *shown, f"{peer / ours:.2f}x as fast", f"{at_least:.3g}x" if at_least else "", met
    )
