import os

from hypothesis import HealthCheck, settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["OMP_WAIT_POLICY"] = "passive"  # The workers share the cores.
for name in ("MLFLOW_TRACKING_URI", "SLICEWISE_DATA_MIRROR"):
    os.environ.pop(name, None)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
