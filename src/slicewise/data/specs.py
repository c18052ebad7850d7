"""The part of the config that says which rows a data set has and how they are split."""

from pathlib import PurePath
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, model_validator

from slicewise.columns.options import ReadOptions

Source = Literal["table", "pictures", "digits", "mnist", "fashion-mnist", "s-thing", "blobs"]
Task = Literal["classification", "regression"]


class Split(BaseModel):
    """How rows are set aside for testing, and for choosing the models that the verdict compares."""

    model_config = ConfigDict(extra="forbid")

    kind: Literal["auto", "holdout", "cv", "given"] = Field(
        "auto",
        description="`auto` takes the given test rows if there are any; else `cv` below 3,000 "
        "labelled rows without a time column; else `holdout`.",
    )
    folds: int = Field(5, ge=2, le=100, description="Of cross-validation.")
    repeats: int = Field(1, ge=1, le=100, description="Of cross-validation or of the hold-out.")
    test_size: float = Field(0.3, gt=0, lt=1, description="The hold-out's share of the rows.")
    selection_folds: int | None = Field(
        None,
        ge=0,
        le=20,
        description="Folds inside each training set, whose validation scores help to choose the "
        "saved model. Default: none under cross-validation; else 3, or 1 from 100,000 rows.",
    )
    group: str | None = Field(
        None, description="A column whose rows stay on one side of every split."
    )
    time: str | None = Field(None, description="A column by which test rows follow training rows.")

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.time and (self.group or self.repeats > 1):
            raise ValueError("a split by time takes neither a group nor repeats")
        return self


class DataSpec(ReadOptions):
    source: Source = Field(
        "table",
        description="Your own table or pictures, or a built-in data set. Default: `pictures` "
        "for a folder, zip file or `.npz` without a `target`.",
    )
    table: str | None = Field(
        None,
        description="The path or URL of the table or the pictures. `${NAME}` reads the environment.",
    )
    target: str | None = Field(
        None, description="The column to predict. Blanks mark unlabelled rows."
    )
    test: str | None = Field(None, description="A second table, or more pictures, to test on.")
    task: Task | None = Field(
        None, description="Default: classification, unless the target looks continuous."
    )
    drop: list[str] = Field([], description="Columns to leave out.")
    keep: list[str] = Field([], description="Columns to use even if they look like identifiers.")
    categories: list[str] = Field(
        [], description="Columns to read as categories, whatever they hold."
    )
    separation: float = Field(6.0, ge=0, description="For `blobs`: between centres, in deviations.")
    split: Split = Field(Split(), description="See below.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        ending = PurePath(urlsplit(self.table or "").path).suffix.lower()
        is_open = self.table and not self.target and "source" not in self.model_fields_set
        if is_open and ending in ("", ".zip", ".npz"):
            self.source = "pictures"
        if self.source == "pictures":
            return self._complete_for_pictures()
        if self.source == "table" and not (self.table and self.target):
            raise ValueError("give `table` and `target`, or a built-in `source`")
        names_a_table = self.table or self.test or self.split.group or self.split.time
        if self.source != "table" and names_a_table:
            raise ValueError(f"source {self.source!r} takes no table, test, group or time")
        if self.source != "table" and self.task == "regression":
            raise ValueError(f"source {self.source!r} has classes, so it takes no regression")
        has_test = bool(self.test) or self.source in ("mnist", "fashion-mnist")
        if self.split.kind == "given" and not has_test:
            raise ValueError("split.kind `given` needs a `test` table")
        return self

    def _complete_for_pictures(self) -> Self:
        if not self.table:
            raise ValueError("give `table`, the pictures' folder, zip file or .npz")
        if self.drop or self.keep or self.categories or self.split.group or self.split.time:
            raise ValueError(
                "pictures have no columns, so they take no drop, keep, categories, group or time"
            )
        return self
