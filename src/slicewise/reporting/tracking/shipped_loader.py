"""Shipped inside every MLflow model. It uses the model's copy of any package that is not installed."""

import atexit
import shutil
import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import ZipFile


def _load_pyfunc(path: str) -> Any:
    with ZipFile(Path(__file__).with_name("packages.zip")) as archive:
        packages = {Path(name).parts[0].removesuffix(".py") for name in archive.namelist()}
        if not all(map(find_spec, packages)):
            folder = tempfile.mkdtemp()  # numba needs real files.
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            archive.extractall(folder)
            sys.path.append(folder)
    return import_module("slicewise.models.pyfunc")._load_pyfunc(path)
