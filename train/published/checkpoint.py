"""A published model's files, read into one of the classes in models/pretrained/."""

import hashlib
import math
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tinyattn import nn
from tinyattn.mode import mode
from tinyattn.models.pretrained import GPT2, T5, Llama, Qwen2, Qwen3
from tinyattn.models.pretrained.published import NO_TOKEN, Published, only
from tinyattn.models.symbols import Special

from ..console import Location, listing
from ..errors import InputError
from ..store.folder import HIDDEN
from ..trainer import machine, weights
from ..trainer.settings import construct, defaults, given, parse, settings_of
from . import hub
from .adapter import Adapter
from .tokenizer import PublishedTokenizer

MODELS: dict[str, type[Published]] = {"t5": T5, "gpt2": GPT2, "llama": Llama}
MODELS |= {"qwen2": Qwen2, "qwen3": Qwen3}
DTYPES = "float64", "float32", "float16", "bfloat16"
NOT_IMPLEMENTED = """auto_map quantization_config pruned_heads transformers_weights
    use_sliding_window sliding_window attention_chunk_size"""
EMBEDDINGS = "shared.weight", "wte.weight", "embed_tokens.weight"
OUTPUT = "lm_head.weight"


class Checkpoint:
    """`hf:OWNER/MODEL`, which is downloaded if need be, or a folder.

    If that holds an adapter, its model is `origin`, in `folder`. A `pin` is the
    revision of that model.
    """

    def __init__(self, name: Location, pin: str = "") -> None:
        hub.require_libraries()
        self.name = str(name)
        self.name, self.home = hub.located(self.name, self.read_config)
        self.origin, folder, self.adapter = self.name, self.home, None
        if (folder / hub.ADAPTER).exists():
            self.adapter = Adapter(self.name, folder)
            self.origin, folder = hub.located(self.adapter.base(pin), self.read_config)
        self.read_config(folder)
        self.files: dict[str, Path] = {}  # by the name of each weight
        self.shapes: dict[str, list[int]] = {}
        for file in hub.weight_files(self.folder):
            with hub.opened(self.folder / file) as tensors:
                for key in sorted(tensors.keys()):
                    self.files[key] = self.folder / file
                    self.shapes[key] = tensors.get_slice(key).get_shape()
        self.changes = self.fitted(self.adapter) if self.adapter else {}
        self.settings["tied"] = self.settings["tied"] and not self.has_own_output()

    @staticmethod
    def recorded(base: dict[str, str]) -> "Checkpoint":
        """The very model that a run began from."""
        name, revision = base["name"], base["revision"]
        if name == HIDDEN:
            raise InputError(
                "This file holds only adapters, and the run.json of its folder says "
                "where the rest of the model is. Name the run's folder."
            )
        own, _, pin = revision.partition("+")
        if name.startswith(hub.PREFIX):
            return Checkpoint(f"{name.partition('@')[0]}@{own}", pin)
        found = Checkpoint(name, pin) if hub.is_published(name) else None
        # A run of format 2 has only the first hash.
        if found and revision in (found.revision, found.revision.partition("-")[0]):
            return found
        raise InputError(
            f"This run needs the model that was in {name}, which has moved or "
            "changed. Put it back there."
        )

    def read_config(self, folder: Path) -> None:
        """Refuse whatever would not run as its makers meant."""
        self.folder, self.config = folder, hub.read_json(folder / hub.CONFIG)
        config = dict(self.config)
        if config.get("use_sliding_window") is False:  # Qwen gives its size anyway
            config["sliding_window"] = None
        if (folder / hub.ADAPTER).exists():
            raise InputError(
                f"{self.name} is an adapter for another adapter. Merge that one into "
                "its model, with tinyattn export."
            )
        try:
            self.kind = only("model_type", config.get("model_type"), *MODELS)
            self.build = MODELS[self.kind]
            for name in config.get("architectures") or []:
                only("architectures", name, *self.build.ARCHITECTURES)
            for key in NOT_IMPLEMENTED.split():
                only(key, config.get(key) or None, None)
            only("is_causal", config.get("is_causal"), None, True)
            for kind in config.get("layer_types") or []:
                only("layer_types", kind, "full_attention")
            known = settings_of(self.build)
            self.settings = defaults(known) | parse(self.build.settings(config), known)
            self.vocab_size = int(config["vocab_size"])
            shapes = shapes_of(self.blank(self.settings)).values()
        except KeyError as key:
            raise InputError(f"The {hub.CONFIG} of {self.name} lacks {key}.") from None
        except (ValueError, TypeError, ZeroDivisionError, InputError) as error:
            raise InputError(f"Cannot run {self.name}: {error}") from None
        needed, free = 1.2 * 4 * sum(map(math.prod, shapes)), machine.free_memory()
        if needed > free:
            raise InputError(
                f"{self.name} needs about {needed / 1e9:.1f} GB of memory, and "
                f"{free / 1e9:.1f} GB are free. Close other programs, or choose a "
                "smaller model."
            )

    @cached_property
    def revision(self) -> str:
        """An adapter's is followed by that of its model."""
        model = revision_of(self.origin, self.folder, sorted(set(self.files.values())))
        if not self.adapter:
            return model
        files = [self.adapter.file, self.home / hub.ADAPTER]
        return f"{revision_of(self.name, self.home, files)}+{model}"

    def fitted(self, adapter: Adapter) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Two factors for each weight that it changes, in that weight's layout."""
        changes = {}
        for name, (A, B) in adapter.layers.items():
            key = name if name in self.files else name.removeprefix("transformer.")
            left, right = (A.T, B.T) if self.build.transposed(name) else (B, A)
            if self.shapes.get(key) != [len(left), right.shape[1]]:
                raise InputError(
                    f"{self.name} is an adapter for another model than {self.origin}: "
                    f"its {name} does not fit. Correct base_model_name_or_path in its "
                    f"{hub.ADAPTER}."
                )
            changes[key] = left, right
        return changes

    def has_own_output(self) -> bool:
        """Some files say that the output layer is tied, and yet hold another one."""
        tables = [name for name in self.files if name.endswith(EMBEDDINGS)]
        if OUTPUT not in self.files or not tables:
            return False
        return not np.array_equal(self.read(OUTPUT), self.read(tables[0]))

    def read(self, name: str) -> np.ndarray:
        """The file is closed again at once, so that its pages leave the memory."""
        with hub.opened(self.files[name]) as tensors:
            weight: np.ndarray = tensors.get_tensor(name)
        is_mask = re.search(self.build.UNUSED, name)
        if not is_mask and weight.dtype.name not in DTYPES:
            raise InputError(f"{name} is {weight.dtype}; quantised models do not run.")
        if name in self.changes:
            weight = weight.astype(np.float32) + np.matmul(*self.changes[name])
        return weight

    def blank(self, settings: dict[str, Any]) -> Published:
        weights.refuse_huge(self.build, settings)
        with mode.set(noise=NoDraws()):
            model: Published = construct(self.build, self.vocab_size, **settings)
        return model

    def model(self, settings: dict[str, Any], by_columns: bool = True) -> Published:
        """Reading a weight takes room for a copy, so the largest come first."""
        model = self.blank(settings)
        shapes = shapes_of(model)
        ours = dict(model.named_parameters(remove_duplicate=False))

        def fill(theirs: str) -> None:
            weight = self.read(theirs)
            try:
                converted = model.converted(theirs, weight)
            except ValueError:
                raise self.misfit(f"{theirs} has another shape") from None
            for name, part in converted.items():
                if name not in ours:
                    raise self.misfit(f"this model has no place for {theirs}")
                if (shape := shapes.pop(ours[name], None)) is None:
                    continue  # it is tied to one that has been read
                if part.shape != shape:
                    raise self.misfit(f"{theirs} is {part.shape}, not {shape}")
                ours[name].data = weights.laid_out(part, np.float32, by_columns)

        for theirs in sorted(
            self.shapes, key=lambda name: -math.prod(self.shapes[name])
        ):
            fill(theirs)
        if missing := [name for name, p in ours.items() if p in shapes]:
            raise self.misfit(f"there is nothing for {listing(missing)}")
        model.special = self.special()
        return model

    def misfit(self, evidence: str) -> InputError:
        return InputError(f"The weights of {self.name} do not fit: {evidence}.")

    def path(self, file: str) -> Path:
        """An adapter may bring a tokeniser and settings of its own."""
        return self.home / file if (self.home / file).exists() else self.folder / file

    def optional(self, file: str) -> dict[str, Any]:
        return hub.read_json(self.path(file)) if self.path(file).exists() else {}

    def generation(self) -> dict[str, Any]:
        return self.optional(hub.GENERATION) or self.config

    def special(self) -> Special:
        ids = given(**self.config) | given(**self.generation())
        eos, *others = np.ravel(ids.get("eos_token_id", [])).tolist() or [None]
        start = "pad_token_id" if self.build is T5 else "bos_token_id"
        bos = ids.get("decoder_start_token_id", ids.get(start, eos))
        if not all(type(i) is int and 0 <= i < self.vocab_size for i in (bos, eos)):
            raise InputError(f"{self.name} names no valid start and end tokens.")
        return Special(NO_TOKEN, bos, eos, (), (), tuple(others))

    def tokenizer(self) -> PublishedTokenizer:
        about = self.optional(hub.ABOUT)
        try:
            if "added_tokens_decoder" not in about:  # older models have more files
                about |= self.optional("special_tokens_map.json")
                added = self.optional("added_tokens.json").items()
                about["added_tokens_decoder"] = {i: {"content": x} for x, i in added}
            for folder in (self.path(hub.ABOUT).parent, self.home):
                if (template := folder / hub.TEMPLATE).exists():
                    about["chat_template"] = template.read_text("utf-8")
            definition = self.path(hub.TOKENIZER).read_text("utf-8-sig")
            tasks = self.config.get("task_specific_params") or {}
            tasks = tasks | about.pop("task_specific_params", {})  # an adapter's own
            special, size = self.special(), self.vocab_size
            tokenizer = PublishedTokenizer(definition, about, tasks, special, size)
            tokenizer.apply_settings()
            return tokenizer
        except InputError:
            raise
        except AttributeError as error:
            raise InputError(
                f"This version of the tokenizers library does not work here ({error}). "
                'In tinyattn\'s folder, run: pip install -e ".[hub]"'
            ) from None
        except Exception as error:  # the library raises nothing more exact
            raise InputError(
                f"The {hub.TOKENIZER} of {self.name} is missing or damaged ({error})."
            ) from None


def revision_of(name: str, folder: Path, files: list[Path]) -> str:
    """The hub's commit; for a folder, hashes of its weights and other files."""
    if name.startswith(hub.PREFIX):
        return folder.name
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    rest = hashlib.sha256()
    for other in (hub.CONFIG, hub.TOKENIZER, *hub.OPTIONAL):
        if (path := folder / other).exists():
            rest.update(other.encode() + path.read_bytes())
    return f"{digest.hexdigest()}-{rest.hexdigest()}"


class NoDraws:
    """Stands in for the random generator, since drawing 100 million weights is slow.

    Each draw is an empty array, (0, *shape), which only remembers the shape.
    """

    def uniform(self, low: float, high: float, shape: tuple[int, ...]) -> np.ndarray:
        return np.empty((0, *shape))

    normal = uniform


def shapes_of(blank: nn.Module) -> dict[nn.Parameter, tuple[int, ...]]:
    return {p: p.shape if p.size else p.shape[1:] for p in blank.parameters()}
