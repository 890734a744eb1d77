"""Fetching a named corpus once, and never keeping half a file or a wrong one."""

import os
import zipfile
from pathlib import Path

from ..errors import InputError

CHECKSUMS = Path(__file__).with_name("checksums.txt")  # a registry, in pooch's format
HEADERS = {"User-Agent": "tinyattn (a teaching project on attention and translation)"}


def data_folder() -> Path:
    if folder := os.environ.get("TINYATTN_DATA"):
        return Path(folder).expanduser()
    return cache_folder()


def cache_folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(cache or Path.home() / ".cache") / "tinyattn"


def fetch(corpus: str, base_url: str, name: str) -> Path:
    """The path of one of a corpus's files, which is downloaded only if absent."""
    import pooch

    key, url, path = f"{corpus}/{name}", base_url + name, data_folder() / corpus / name
    cache = pooch.create(data_folder(), "", urls={key: url}, retry_if_failed=2)
    cache.load_registry(CHECKSUMS)
    sha256 = cache.registry.setdefault(key, None)
    is_new = not path.exists()  # pooch would replace a file that differs
    try:
        if is_new:
            cache.fetch(key, downloader=pooch.HTTPDownloader(headers=HEADERS))
        if pooch.file_hash(path) == sha256 or (not sha256 and zipfile.is_zipfile(path)):
            return path
        if is_new:
            path.unlink()
            raise ValueError("what arrived is not a whole .zip")
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {url} ({error}). Try again, or fetch it some other "
            f"way and save it as {path}. TINYATTN_DATA names another folder. The toy "
            "corpus needs no network."
        ) from None
    raise InputError(f"{path} is damaged or is not {url}. Delete it and retry.")
