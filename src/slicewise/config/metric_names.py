"""The metrics that a study can be judged by. It is apart so that `--help` loads no library."""

from typing import Literal, get_args

MetricName = Literal[
    "accuracy", "balanced_accuracy", "macro_f1", "roc_auc", "log_loss", "cost", "rmse", "mae"
]
METRIC_NAMES: tuple[str, ...] = get_args(MetricName)
