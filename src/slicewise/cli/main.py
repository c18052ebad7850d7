"""The command line. It imports nothing heavy until a command runs."""

import argparse
import sys
from importlib import import_module

from slicewise import __version__
from slicewise.files.errors import InputError, redact


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the table (only when a message asks for one)")
    group.add_argument(
        "--separator",
        type=lambda text: "\t" if text in ("tab", r"\t") else text,
        help="such as ';' or tab",
    )
    group.add_argument("--encoding", help="such as shift_jis")
    group.add_argument("--header-row", type=int, metavar="N", help="the row with the names, from 1")
    group.add_argument("--sheet", help="of a workbook with several")
    group.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,"
    )
    group.add_argument("--dates", choices=["day-first", "month-first"])
    group.add_argument(
        "--blanks", action="append", metavar="TEXT", help="another spelling of a missing value"
    )


def _add_run(run: argparse.ArgumentParser) -> None:
    run.add_argument(
        "table", nargs="?", help="a path or URL; leave it out to rerun the study in --out"
    )
    run.add_argument(
        "--target", metavar="COLUMN", help="what to predict; blanks mark unlabelled rows"
    )
    run.add_argument("--out", metavar="DIR", required=True, help="the study's folder")
    run.add_argument("--test", metavar="TABLE", help="a separate table of test rows")
    run.add_argument("--task", choices=["classification", "regression"])
    run.add_argument(
        "--metric",
        help="accuracy, balanced_accuracy, macro_f1, roc_auc, log_loss, cost, rmse or mae",
    )
    run.add_argument(
        "--cost",
        nargs=3,
        action="append",
        metavar=("TRUE", "PREDICTED", "COST"),
        help="of one mistake; others cost 1",
    )
    run.add_argument(
        "--slice-by",
        action="append",
        metavar="COLUMN",
        help="also try one model for each of its values",
    )
    columns = {"type": _names, "nargs": "+", "action": "extend", "metavar": "COLUMNS"}
    for flag, text in {
        "--cluster-on": "also try clusters found in these columns alone",
        "--drop": "leave these out",
        "--keep": "use these even if they look like identifiers",
        "--categories": "read these as categories",
    }.items():
        run.add_argument(flag, help=text, **columns)  # type: ignore[arg-type]
    run.add_argument(
        "--group", metavar="COLUMN", help="keep rows with one value on one side of every split"
    )
    run.add_argument("--time", metavar="COLUMN", help="test on the latest rows")
    run.add_argument("--seed", type=int, default=0)
    run.add_argument("--cores", default="all", help="default: all")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="slicewise", description="Does the structure hidden in your data make a better model?"
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="study a table: a verdict, a report and a model")
    _add_run(run)

    predict = commands.add_parser("predict", help="apply a study's model to a table")
    predict.add_argument("study", metavar="DIR", help="a study's folder, or one model's")
    predict.add_argument("table")
    predict.add_argument("--out", metavar="FILE.csv", required=True)
    predict.add_argument(
        "--trust",
        nargs="+",
        default=[],
        metavar="TYPE",
        help="further types that the model may hold",
    )

    suggest = commands.add_parser("suggest", help="list the unlabelled rows most worth labelling")
    suggest.add_argument(
        "source", metavar="DIR|TABLE", help="a study's folder, or a table with --target"
    )
    suggest.add_argument("--target", metavar="COLUMN")
    suggest.add_argument("--task", choices=["classification", "regression"])
    suggest.add_argument("--count", "-n", type=int, default=20)
    suggest.add_argument("--out", metavar="FILE.csv", help="default: print them")
    for command in (run, predict, suggest):
        _add_reading(command)
    return top


def main(argv: list[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    try:
        return int(import_module(f"slicewise.cli.{arguments.command}").command(arguments))
    except (InputError, OSError) as error:
        print(f"slicewise: {redact(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
