"""The command line. It imports nothing heavy until a command runs."""

import argparse
import gc
import sys
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from typing import Any

from slicewise import __version__
from slicewise.config.metric_names import METRIC_NAMES
from slicewise.core.errors import InputError, redact
from slicewise.workflow import launcher

_TASKS = ["classification", "regression"]


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the table (only when a message asks for one)")
    add = group.add_argument
    add("--separator", type=_separator, help="such as ';' or tab")
    add("--encoding", help="such as shift_jis")
    add("--header-row", type=int, metavar="N", help="the row with the names, from 1")
    add("--sheet", help="of a workbook with several")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--dates", choices=["day-first", "month-first"])
    add("--blanks", action="append", metavar="TEXT", help="another spelling of a missing value")


def _add_run(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_column = partial(add, metavar="COLUMN")
    add_columns = partial(add, type=_names, nargs="+", action="extend", metavar="COLUMNS")
    add(
        "table",
        nargs="?",
        help="a table's or pictures' path or URL; leave it out to rerun the study in --out",
    )
    add_column("--target", help="what to predict; blanks mark unlabelled rows")
    add("--out", metavar="DIR", required=True, help="the study's folder")
    add("--test", metavar="TABLE", help="a separate table, or pictures, to test on")
    add("--task", choices=_TASKS)
    add("--metric", help=", ".join(METRIC_NAMES))
    cost = ("TRUE", "PREDICTED", "COST")
    add("--cost", nargs=3, action="append", metavar=cost, help="of one mistake; others cost 1")
    add(
        "--threshold",
        type=float,
        metavar="P",
        help="predict the positive class above this probability",
    )
    add("--positive", metavar="CLASS", help="of two; default: yes, true, 1 or the rarer one")
    add(
        "--readable",
        action="store_true",
        default=None,
        help="save the best scorecard, not the most accurate model",
    )
    add_column("--slice-by", action="append", help="also try one model for each of its values")
    add_columns("--cluster-on", help="also try clusters found in these columns alone")
    add_columns("--drop", help="leave these out")
    add_columns("--keep", help="use these even if they look like identifiers")
    add_columns("--categories", help="read these as categories")
    add_column("--group", help="keep rows with one value on one side of every split")
    add_column("--time", help="test on the latest rows")
    add("--seed", type=int, default=0)
    add("--cores", default="all", help="default: all")


def _add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", metavar="DIR", help="a study's folder, or one model's")
    add("table", help="a table, or pictures")
    add("--out", metavar="FILE.csv", required=True)
    add(
        "--trust",
        nargs="+",
        default=[],
        metavar="TYPE",
        help="further types that the model may hold",
    )


def _add_suggest(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="DIR|TABLE", help="a study's folder, or a table with --target")
    add("--target", metavar="COLUMN")
    add("--task", choices=_TASKS)
    add("--count", "-n", type=int, default=20)
    add("--out", metavar="FILE.csv", help="default: print them")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="slicewise", description="Does the structure hidden in your data make a better model?"
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)
    for name, add_arguments, purpose in (
        ("run", _add_run, "study a table or pictures: a verdict, a report and a model"),
        ("predict", _add_predict, "apply a study's model to new rows or pictures"),
        ("suggest", _add_suggest, "list the unlabelled rows most worth labelling"),
    ):
        command = commands.add_parser(name, help=purpose)
        add_arguments(command)
        _add_reading(command)
    return top


def _load(command: str) -> Any:
    """Collecting garbage among the libraries, now and at the end, would take a third of a second."""
    gc.disable()
    try:
        return import_module(f"slicewise.cli.{command}")
    finally:
        gc.freeze()
        gc.enable()


def main(argv: list[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    try:
        # Started first, so that it loads its libraries while this process does.
        with launcher.running(for_snakemake=True) if arguments.command == "run" else nullcontext():
            return int(_load(arguments.command).command(arguments))
    except (InputError, OSError) as error:
        print(f"slicewise: {redact(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
