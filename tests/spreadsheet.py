"""What a spreadsheet would work out from `scorecard.csv` alone, for rows of text."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd


def number(text):
    """Dates count in days."""
    with suppress(ValueError):
        return float(text)
    with suppress(ValueError):
        return (pd.Timestamp(text) - pd.Timestamp(0)) / pd.Timedelta(days=1) if text else np.nan
    return np.nan


def cell(row, column):
    if column in row:
        return row[column]
    name, part = re.fullmatch(r"(.*) \((\w+)\)", column).groups()
    return f"{pd.Timestamp(row[name]):{'%A' if part == 'weekday' else '%B'}}" if row[name] else ""


def equal(text, value):
    return (text or "(blank)") == value or number(text) == number(value)


def holds(condition, row):
    condition = condition[1:-1] if condition.startswith("(") else condition
    if condition == "all rows":
        return True
    if match := re.fullmatch(r"(?:(\S+) < )?(.*?) (<=|>) (\S+)( or blank)?", condition):
        low, column, sign, limit, or_blank = match.groups()
        if not cell(row, column):
            return bool(or_blank)
        value = number(cell(row, column))
        return (value <= number(limit)) == (sign == "<=") and (not low or value > number(low))
    column, negated, values = re.fullmatch(r"(.*?) is (not )?(.*)", condition).groups()
    values = [value.replace("blank", "(blank)") for value in re.split(", | or ", values)]
    return any(equal(cell(row, column), value) for value in values) != bool(negated)


def points_of(line, row, listed):
    text = "" if line.when == "always" else cell(row, line.column)
    value = number(text)
    applies = {
        "always": True,
        "blank": not text,
        "is": equal(text, line.value),
        "other": bool(text) and not any(equal(text, level) for level in listed),
        "below": value < number(line.up_to),
        "from": number(line.value) <= value and not value >= number(line.up_to),
    }[line.when]
    slope = float(line.per_unit) * (value - number(line.value)) if line.when == "from" else 0
    return float(line.points) + slope if applies else 0


def scores(path, rows):
    """Rows by classes, or by one column."""
    card = pd.read_csv(path, dtype=str, keep_default_na=False)
    card["class"] = card.get("class", "")
    sums = []
    for row in rows.to_dict("records"):
        (rule,) = [
            rule for rule in card.rule.unique() if all(holds(c, row) for c in rule.split(" and "))
        ]
        totals = {}
        for (label, _), lines in card[card.rule == rule].groupby(["class", "column"], sort=False):
            listed = lines.value[lines.when == "is"].tolist()
            own = sum(points_of(line, row, listed) for line in lines.itertuples())
            totals[label] = totals.get(label, 0) + own
        sums.append(totals)
    return pd.DataFrame(sums)
