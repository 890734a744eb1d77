"""A model's folder: the user's own, or one in the cache of the Hugging Face hub."""

import importlib.util
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from ..console import Location, listing, say
from ..errors import InputError
from ..store.folder import PLAN

PREFIX = "hf:"
CONFIG, TOKENIZER = "config.json", "tokenizer.json"
WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"
GENERATION, ABOUT = "generation_config.json", "tokenizer_config.json"
TEMPLATE = "chat_template.jinja"
OPTIONAL = [GENERATION, ABOUT, TEMPLATE, "special_tokens_map.json", "added_tokens.json"]
ADAPTER, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
LIBRARIES = ["huggingface_hub", "jinja2", "ml_dtypes", "psutil", "tokenizers"]


def is_published(name: Location) -> bool:
    """Whether it names such a model or its adapter, and not a run of ours."""
    has_config = any(Path(name, file).is_file() for file in (CONFIG, ADAPTER))
    return str(name).startswith(PREFIX) or (
        has_config and not Path(name, PLAN).exists()
    )


def located(name: str, judge: Callable[[Path], object]) -> tuple[str, Path]:
    """Its full name and its folder. It is downloaded if need be."""
    if name.startswith(PREFIX):
        return name, cached(name) or download(name, judge)
    return str(Path(name).resolve()), Path(name).resolve()


def require_libraries() -> None:
    if not all(map(importlib.util.find_spec, LIBRARIES)):
        raise InputError(
            "Published models need a few more libraries. In tinyattn's folder, run: "
            'pip install -e ".[hub]"'
        )


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{path} is missing or damaged. Fetch the model again.")
    return content


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import ml_dtypes  # noqa: F401  (it teaches NumPy bfloat16)
    from safetensors import SafetensorError, safe_open

    if not path.exists():
        raise InputError(
            f"There is no {path}. Weights are read only from safetensors files, "
            "because a pickle can run code."
        )
    try:
        with safe_open(path, "numpy") as tensors:
            yield tensors
    except (SafetensorError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is cut short, damaged or quantised ({error}). Fetch it again."
        ) from None


def weight_files(folder: Path) -> list[str]:
    """The one file, or else the shards that the index lists."""
    if (folder / WEIGHTS).exists() or not (folder / INDEX).exists():
        return [WEIGHTS]
    places = read_json(folder / INDEX).get("weight_map")
    shards = sorted(set(map(str, places.values()))) if isinstance(places, dict) else []
    if not shards or any(Path(name).name != name for name in shards):
        raise InputError(f"{folder / INDEX} must list files in its own folder.")
    return shards


def cached(name: str) -> Path | None:
    """The folder of `hf:OWNER/MODEL` or `hf:OWNER/MODEL@REVISION`, if it is all there.

    This uses no network.
    """
    from huggingface_hub import try_to_load_from_cache

    repository, revision = parts_of(name)
    find = partial(try_to_load_from_cache, repository, revision=revision)
    configs = [path for path in map(find, [ADAPTER, CONFIG]) if isinstance(path, str)]
    if not configs:
        return None
    folder = Path(configs[0]).parent
    return folder if all((folder / file).exists() for file in needed(folder)) else None


def needed(folder: Path) -> list[str]:
    is_adapter = (folder / ADAPTER).exists()
    return [ADAPTER_WEIGHTS] if is_adapter else [*weight_files(folder), TOKENIZER]


def is_repository(name: str) -> bool:
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(name)
    except ValueError:
        return False
    return True


def parts_of(name: str) -> tuple[str, str]:
    repository, _, revision = name.removeprefix(PREFIX).partition("@")
    if not is_repository(repository):
        raise InputError(
            f"{name} is not a model's name. Write it like hf:google-t5/t5-small."
        )
    return repository, revision or "main"


def download(name: str, judge: Callable[[Path], object]) -> Path:
    """Fetch the model. `judge(folder)` may refuse it once its config.json is there."""
    from huggingface_hub import hf_hub_download

    repository, revision = parts_of(name)
    fetch: Any = partial(hf_hub_download, repository, revision=revision)

    @cache
    def size(file: str) -> int | None:
        """None if there is no such file. The client tries again if the hub is busy."""
        try:
            return int(fetch(file, dry_run=True).file_size)
        except Exception as error:  # a mirror of the hub may give only the status
            if status_of(error) == 404 and (file != CONFIG or size(ADAPTER)):
                return None
            raise

    try:
        for file in filter(size, [CONFIG, ADAPTER, *OPTIONAL]):
            folder = Path(fetch(file)).parent
        if not size(ADAPTER):
            judge(folder)
            if not size(WEIGHTS) and size(INDEX):
                fetch(INDEX)
        elif size(TOKENIZER):
            fetch(TOKENIZER)
        large = needed(folder)  # last, for the sake of `cached`
        for file in filterfalse(size, large):
            why = "Only safetensors are read, because a pickle can run code. "
            why = why if file.endswith(WEIGHTS) else ""
            raise InputError(f"{name} has no {file}. {why}Choose another model.")
        total = sum(size(file) or 0 for file in large)
        say(
            f"Downloading {repository} once, {total / 1e6:,.0f} MB "
            f"({listing(large)}), into {folder.parents[2]}."
        )
        for file in large:
            fetch(file)
    except InputError:
        raise
    except Exception as error:  # each version of the client has errors of its own
        raise InputError(explanation(name, error)) from None
    return folder


def cause_of(error: BaseException) -> Any:
    """The client wraps the error that holds the hub's response in errors of its own."""
    while not hasattr(error, "response") and error.__cause__:
        error = error.__cause__
    return error


def status_of(error: Exception) -> int | None:
    return getattr(getattr(cause_of(error), "response", None), "status_code", None)


def explanation(name: str, error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

    cause, status = cause_of(error), status_of(error)
    if isinstance(cause, GatedRepoError):
        return (
            f"{name} is gated. Accept its terms on its page on the hub, and then log "
            "in with `hf auth login`."
        )
    if isinstance(cause, RevisionNotFoundError):
        return f"The hub has no such revision as {name}. Check what follows the @."
    if status in (401, 403, 404):
        return (
            f"The hub does not offer {name} (status {status}). Check the spelling; "
            "for a private model, log in with `hf auth login`."
        )
    if status:
        why = "has had too many requests from your address, which others may share"
        return (
            f"Cannot download {name} now: the hub "
            f"{why if status == 429 else 'is busy or out of order'} (status {status}). "
            "Try again in a few minutes, or give a folder that holds the model."
        )
    if getattr(error, "filename", None) or "No space" in str(error):
        return f"Cannot store {name}: {error}. Make room, or set HF_HOME."
    return (
        f"Cannot reach the hub to download {name} ({type(error).__name__}). The first "
        "use needs a network; or give a folder that holds the model."
    )
