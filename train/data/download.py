"""Fetching a named corpus once, and never keeping half a file or a wrong one."""

import hashlib
import http.client
import io
import os
import ssl
import sys
import urllib.request
import zipfile
from pathlib import Path

from ..errors import InputError
from .checksums import SHA256
from .formats.files import MAX_BYTES

USER_AGENT = "tinyattn (a teaching project on attention and translation)"
ATTEMPTS = 3
CERTIFICATES = (
    "Python could not check the server's certificate. With python.org's Python on "
    "macOS, run `Install Certificates.command` in /Applications/Python 3.x once. "
    "Elsewhere, set SSL_CERT_FILE to a file of certificates that you trust. Then try "
    "again"
)


def data_folder() -> Path:
    if folder := os.environ.get("TINYATTN_DATA"):
        return Path(folder).expanduser()
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(cache or Path.home() / ".cache") / "tinyattn"


def fetch(corpus: str, base_url: str, name: str) -> Path:
    """The path of one of a corpus's files, which is downloaded only if absent."""
    path, url = data_folder() / corpus / name, base_url + name
    sha256 = SHA256.get(f"{corpus}/{name}")
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.{os.getpid()}")
            try:
                partial.touch()  # find out that it cannot be written before waiting
                partial.write_bytes(download(url, sha256, path))
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        elif not is_intact(path.read_bytes(), sha256):
            raise InputError(f"{path} is damaged or is not {url}. Delete it and retry.")
    except OSError as error:
        raise InputError(
            f"Cannot use {path}: {error.strerror}. Set TINYATTN_DATA to a folder that "
            "you can write to."
        ) from None
    return path


def download(url: str, sha256: str | None, path: Path) -> bytes:
    print(f"Downloading {url}", file=sys.stderr)
    request = urllib.request.Request(url, headers={"User-Agent": USER_AGENT})
    advice = "Try again"
    for _ in range(ATTEMPTS):
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                raw: bytes = response.read(MAX_BYTES)
        except (ConnectionError, http.client.HTTPException) as error:
            problem = f"the connection was cut: {error}"
            continue
        except OSError as error:  # offline, or refused: trying again will not help
            reason = getattr(error, "reason", error)
            problem = str(reason)
            if isinstance(reason, ssl.SSLCertVerificationError):
                advice = CERTIFICATES
            break
        if is_intact(raw, sha256):
            return raw
        problem = "what arrived is cut short or has the wrong checksum"
    raise InputError(
        f"Could not download {url} ({problem}). {advice}, or fetch it some other way "
        f"and save it as {path}. The toy corpus needs no network."
    )


def is_intact(raw: bytes, sha256: str | None) -> bool:
    if sha256 is None:  # a zip ends with its index, so a truncated one is detected
        return zipfile.is_zipfile(io.BytesIO(raw))
    return hashlib.sha256(raw).hexdigest() == sha256
