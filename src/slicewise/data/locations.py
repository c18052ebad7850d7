"""Which files a data set needs, and where they are. Light enough to load before any job."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from slicewise.core.errors import InputError

MIRROR = "SLICEWISE_DATA_MIRROR"
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_ONLY_VARIABLES = re.compile(r"(?:(?:[\w.-]+=)?\$\{\w+\}[&:]?)*")
_HIDDEN = re.compile(r"SLICEWISE_(TABLE|TEST)_\w+")

IMAGE_FILES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)


@dataclass(frozen=True)
class ImageSet:
    """Checksums are of the decompressed files, as copies are compressed in different ways."""

    url: str
    sha256: tuple[str, ...]


IMAGE_SETS = {
    "mnist": ImageSet(
        "https://ossci-datasets.s3.amazonaws.com/mnist",
        (
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ),
    ),
    "fashion-mnist": ImageSet(
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
        (
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        ),
    ),
}


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def expand(location: str) -> str:
    """Fill in `${NAME}` from the environment."""
    if "${" not in location:
        return os.path.expanduser(location)  # noqa: PTH111 - Path would mangle a URL.
    for name in _VARIABLE.findall(location):
        if name not in os.environ:
            remedy = "Give the command the whole URL" if _HIDDEN.match(name) else "Set it"
            raise InputError(f"{location} needs the environment variable {name}. {remedy}.")
    return _VARIABLE.sub(lambda variable: os.environ[variable[1]], location)


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def without_secrets(url: str) -> str:
    return urlsplit(without_login(url))._replace(query="", fragment="").geturl()


def hide_secrets(url: str, label: str) -> str:
    """Move a URL's login and query to the environment, and leave `${NAME}` in their place.

    Another user or another query may mean another table, so the names change with them.
    """
    parts = urlsplit(url)
    login, at, host = parts.netloc.rpartition("@")
    login = _hidden(login, f"{label}_LOGIN", login.partition(":")[0])
    query = _hidden(parts.query, f"{label}_QUERY", parts.query)
    return parts._replace(netloc=login + at + host, query=query, fragment="").geturl()


def _hidden(secret: str, label: str, identity: str) -> str:
    if _ONLY_VARIABLES.fullmatch(secret):
        return secret
    name = f"SLICEWISE_{label}_{hashlib.sha256(identity.encode()).hexdigest()[:8]}".upper()
    os.environ[name] = expand(secret)
    return f"${{{name}}}"


def file_name(url: str) -> str:
    return PurePosixPath(unquote(urlsplit(url).path)).name or "table.csv"


def image_location(source: str, name: str) -> str:
    mirror = os.environ.get(MIRROR)
    if not mirror:
        return f"{IMAGE_SETS[source].url}/{name}.gz"
    if is_url(mirror):
        parts = urlsplit(mirror)
        return parts._replace(path=f"{parts.path.rstrip('/')}/{source}/{name}.gz").geturl()
    return str(Path(mirror.removeprefix("file://"), source, f"{name}.gz"))
