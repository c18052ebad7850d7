"""python -m benchmarks [NAME ...]: measure, and rewrite those tables in docs/benchmarks.md."""

import re
import sys
import warnings
from importlib import import_module
from itertools import chain

from benchmarks.measuring import ROOT

NAMES = (
    "accuracy",
    "readable",
    "decisions",
    "pictures",
    "pixels",
    "tables",
    "trees",
    "papers",
    "outlook",
    "verdicts",
    "business",
    "scale",
    "estimators",
    "commands",
)
HEADER = ("What", "slicewise", "Peer", "Result", "Target")
PAGE = ROOT / "docs/benchmarks.md"


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"Unknown benchmarks {sorted(unknown)}. Choose from: {', '.join(NAMES)}.")
    warnings.simplefilter("ignore")  # Peers at their defaults warn about convergence.
    for name in names or NAMES:
        lines = []
        for cells in chain(
            [HEADER, ["---"] * len(HEADER)], import_module(f"benchmarks.{name}").rows()
        ):
            lines.append(f"| {' | '.join(cells)} |")
            print(lines[-1], flush=True)
        table = "\n".join([f"<!-- {name} -->", *lines, "<!-- end -->"])
        PAGE.write_text(
            re.sub(
                f"<!-- {name} -->.*?<!-- end -->",
                lambda _: table,
                PAGE.read_text(),
                flags=re.DOTALL,
            )
        )


if __name__ == "__main__":
    main(sys.argv[1:])
