"""The one typed model of the config. It also generates the reference page."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    model_validator,
)

from slicewise.config.metric_names import MetricName
from slicewise.data.specs import DataSpec

# Names become folders and MLflow keys.
Name = Annotated[str, BeforeValidator(str), StringConstraints(pattern=r"^\w[\w-]*$", max_length=80)]
Label = Annotated[str, BeforeValidator(str)]
Component = Annotated[
    dict[str, Any],
    BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given),
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Claim(_Strict):
    """A statement to test on the results. The report says whether it holds."""

    text: str = Field(description="The claim in words.")
    source: str = Field(
        "This study's config", description="Who makes it, such as a paper's author."
    )
    kind: Literal["fewer_errors", "no_gain", "root_split"] = Field(
        description="`fewer_errors`: `model` makes at least the share `by` fewer errors than `than`. "
        "`no_gain`: it beats `than` by less than `by`. `root_split`: its root sets `classes` apart."
    )
    model: Name = Field(description="The model that the claim is about.")
    than: Name | None = Field(None, description="The model that it is compared with.")
    by: float = Field(
        0, ge=0, description="The claimed share, or the margin in the metric's units."
    )
    classes: list[Label] = Field([], description="One side of the root.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.classes if self.kind == "root_split" else self.than):
            raise ValueError("give `classes`" if self.kind == "root_split" else "give `than`")
        return self


class Dataset(DataSpec):
    """One data set. Its results go to `results/<name>/`."""

    metric: MetricName | None = Field(
        None,
        description="What the verdict judges. Default: `rmse` for regression, `cost` with costs, "
        "and otherwise `log_loss`.",
    )
    costs: dict[Label, dict[Label, FiniteFloat]] | None = Field(
        None, description="`{true class: {predicted class: cost}}`. Other mistakes cost 1."
    )
    threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="For two classes: predict the positive one above this probability.",
    )
    positive: Label | None = Field(
        None,
        description="Of two classes. Default: `yes`, `true` or `1`, and otherwise the rarer one.",
    )
    readable: bool = Field(
        False, description="Save the best readable model, not the most accurate."
    )
    models: list[Name] | None = Field(None, description="The models to run on it. Default: all.")
    claims: list[Claim] = Field([], description="See below.")
    explore: Name | None = Field(
        None, description="A representation for Spil's k-means exploration."
    )

    @model_validator(mode="after")
    def _metric_fits(self) -> Self:
        regression = self.task == "regression"
        if self.metric and regression != (self.metric in ("rmse", "mae")):
            raise ValueError(f"the metric {self.metric} does not fit the task; see `task`")
        if self.metric == "cost" and not self.costs:
            raise ValueError("the metric cost needs `costs`")
        if regression and (self.costs or self.explore or self.threshold or self.positive):
            raise ValueError(
                "`costs`, `threshold`, `positive` and `explore` are for classification"
            )
        if self.costs and self.threshold:
            raise ValueError("costs imply a threshold, so give only one of `costs` and `threshold`")
        return self


class Representation(_Strict):
    """Steps fitted on each fold's training rows, after a table's columns are encoded.

    A plain list stands for `steps`. Built in: `none`, `scaled`, `standard`, `minmax`, `pca`, `umap`,
    `coded`, `pictures`.
    """

    steps: list[Component] = Field([], description="Transformers, applied in order.")
    columns: list[Label] | None = Field(None, min_length=1, description="Use only these columns.")
    coded: bool = Field(
        False,
        description="In place of encoding, keep one number or level a column, and blanks. For `additive`.",
    )

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        return {"steps": given} if isinstance(given, list) else given


class Model(BaseModel):
    """One model. Any further key is a setting of its method."""

    model_config = ConfigDict(extra="allow")

    method: str = Field("flat", description="See the table of methods.")
    representation: Name | None = Field(
        None,
        description="What the learner sees. Default: `scaled`; `none` for `auto`; `coded` for "
        "`additive`; that of `of`. For your own pictures, `pictures`.",
    )
    learner: Component | None = Field(
        None, description="Default: `logistic`, or `ridge` for regression."
    )
    view: Name | None = Field(
        None, description="Another representation in which to find the structure."
    )
    by: Label | None = Field(
        None, description="For `segmented`: the column whose values are the slices."
    )
    of: list[Name] = Field(
        [], description="For `hybrid` (two) and `discriminant` (one): the models it builds on."
    )
    twin_rows: int | None = Field(
        None,
        ge=1,
        description="The most rows that its flat twin learns from, for a learner that does not "
        "scale. Default: 15,000 for `kernel` and `auto`, otherwise all.",
    )


class Study(_Strict):
    """The top level."""

    name: Name = Field("study", description="The report's title, and a tag on MLflow runs.")
    seed: int = Field(0, ge=0, lt=2**31, description="Every split and every fit derives from it.")
    shards: int = Field(
        1, ge=1, le=1000, description="`train` jobs for each model. Raise it on a cluster."
    )
    baselines: bool = Field(
        True,
        description="Add `constant`, `linear`, `boosting` and, for a table, `scorecard`, unless defined.",
    )
    datasets: dict[Name, Dataset] = Field(min_length=1, description="By name.")
    representations: dict[Name, Representation] = Field({}, description="By name.")
    models: dict[Name, Model] = Field({}, description="By name.")


BUILT_IN_REPRESENTATIONS = {
    name: Representation.model_validate(steps)
    for name, steps in {
        "none": [],
        "scaled": ["scale"],
        "standard": ["standard"],
        "minmax": ["minmax"],
        "pca": [{"name": "pca", "n_components": 0.95}],
        "umap": [{"name": "umap", "n_components": 16}],
        "coded": {"coded": True},
        "pictures": ["pictures"],
    }.items()
}
BASELINES = {
    name: Model.model_validate({"learner": name, "representation": representation})
    for name, representation in {"constant": "none", "linear": "scaled", "boosting": "none"}.items()
}
# A model's representation defaults to `pictures` there.
PICTURE_BASELINES = {name: Model.model_validate({"learner": name}) for name in BASELINES}
TABLE_BASELINES = BASELINES | {"scorecard": Model(method="scorecard")}
