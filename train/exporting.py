"""`export`: a tuned published model, in the files that transformers or peft opens."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from tinyattn import nn
from tinyattn.models.pretrained import T5
from tinyattn.models.pretrained.published import Published

from .console import Location
from .data.formats.languages import code
from .errors import InputError
from .published import hub
from .published.adapter import PREFIX
from .published.chat import named_tokens
from .published.checkpoint import MODELS, Checkpoint
from .published.tokenizer import PATHS
from .store.storage import Arrays
from .systems.run import Run
from .trainer.weights import stored

Files = dict[str, Any]  # by name: a text, a dict for JSON, or one of arrays


def export(run: Run, out: Location, *, adapter: bool = False) -> list[str]:
    """Write the model into a new or empty folder, and return the names of the files.

    LoRA's changes are added to the weights. With `adapter`, only they are written.
    """
    folder = Path(out)
    if type(run.model) not in MODELS.values():
        raise InputError(
            f"transformers has no model like {run.plan.model}. Only these can be "
            f"exported: {', '.join(MODELS)}. To share a run, send its {hub.WEIGHTS}."
        )
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Give --out another name.")
    files = text_files(run.system) | (peft_files(run) if adapter else whole_files(run))
    write(files, folder)
    return list(files)


def token_ids(model: Published) -> dict[str, Any]:
    _, start, end, *_, others = model.special
    is_t5 = isinstance(model, T5)
    starts = ["decoder_start_token_id", "pad_token_id"] if is_t5 else ["bos_token_id"]
    ends = [end, *others] if others else end
    return dict.fromkeys(starts, start) | {"eos_token_id": ends}


def tasks(system: Any) -> dict[str, Any]:
    """T5 learns a new pair of languages with no prefix."""
    found, langs = dict(system.tokenizer.tasks), system.plan.languages
    if isinstance(system.model, T5) and langs and not system.tokenizer.prefix:
        source, target = (code(name) or name for name in langs)
        found[f"translation_{source}_to_{target}"] = {"prefix": ""}
    return {"task_specific_params": found} if found else {}


def text_files(system: Any) -> Files:
    """With these, a text begins and is asked as it is in the run."""
    from tokenizers.processors import TemplateProcessing

    ours, special = system.tokenizer, system.model.special
    theirs = ours.theirs.from_str(ours.theirs.to_str())
    start, end = map(theirs.id_to_token, (special.bos, special.eos))
    is_t5 = isinstance(system.model, T5)
    about = {"pad_token" if is_t5 else "bos_token": start}
    about["tokenizer_class"] = "PreTrainedTokenizerFast"
    about["model_input_names"] = ["input_ids", "attention_mask"]
    about |= {k: x for k, x in ours.about.items() if not k.endswith(PATHS)}
    about |= {"eos_token": end} | named_tokens(about)
    if not is_t5 and (ids := system.opening("a")) != ours.opening("a"):
        about["add_bos_token"] = adds = ids != ours.encode("a")
        form, tokens = [start] * adds + ["$A"], [(start, special.bos)]
        theirs.post_processor = TemplateProcessing(form, special_tokens=tokens)
    template = system.plan.template or ours.template
    about.pop("chat_template", None)
    return {
        hub.TOKENIZER: theirs.to_str(),
        hub.ABOUT: about | tasks(system),
        hub.GENERATION: system.generation | token_ids(system.model),
    } | ({hub.TEMPLATE: template} if template else {})


def adapted(model: Published) -> dict[str, nn.LoRA]:
    layers = model.named_modules()
    return {f"{name}.weight": x for name, x in layers if isinstance(x, nn.LoRA)}


def whole_files(run: Run) -> Files:
    model = run.model
    parts: dict[str, list[np.ndarray]] = {}
    weights = {k: w for k, w in stored(model).items() if ".lora_" not in k}
    for name, layer in adapted(model).items():
        weights[name] += layer.scale * layer.lora_B.numpy() @ layer.lora_A.numpy()
    for name in list(weights):
        theirs, rows = model.restored(name, weights.pop(name))
        parts.setdefault(theirs, []).append(rows)  # GPT-2 joins Q, K and V
    for name in list(parts):
        joined = np.concatenate(parts.pop(name))
        weights[name] = joined.T if model.transposed(name) else joined
    config = {"model_type": run.plan.model, "architectures": model.ARCHITECTURES[:1]}
    config |= model.config(run.plan.settings) | token_ids(model) | tasks(run.system)
    config |= {"vocab_size": len(model.embedding.weight), "torch_dtype": "float32"}
    return {hub.WEIGHTS: weights, hub.CONFIG: config}


def peft_files(run: Run) -> Files:
    """Several adapters of one matrix become one, whose rank is the sum of theirs."""
    model, plan = run.model, run.plan
    if not plan.holds_only_adapters:
        raise InputError(
            "--adapter needs a run that began from a published model with --set "
            "lora=8, or another rank. Leave it out to export the whole model."
        )
    base = Checkpoint.recorded(plan.base)
    if base.settings | {"dropout": 0} != plan.settings | {"dropout": 0}:
        raise InputError("This run changed the model's settings. Leave out --adapter.")
    parts: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for name, layer in adapted(model).items():
        theirs, B = model.restored(name, layer.lora_B.numpy())
        parts.setdefault(theirs, []).append((layer.lora_A.numpy(), B))
    rank, scale = len(layer.lora_A), layer.scale

    weights: Arrays = {}
    ranks: dict[str, int] = {}
    for name, pairs in parts.items():
        As, Bs = zip(*pairs, strict=True)
        A = np.concatenate(As)
        B = np.block([[b * (b is other) for other in Bs] for b in Bs])  # a diagonal
        if base.adapter and (earlier := base.adapter.layers.get(name)):
            A, B = np.vstack([A, earlier[0]]), np.hstack([B, earlier[1] / scale])
        module = name.removesuffix(".weight")
        weights[f"{PREFIX}{module}.lora_A.weight"] = A
        weights[f"{PREFIX}{module}.lora_B.weight"] = B
        ranks[module] = len(A)
    config = {
        "peft_type": "LORA",
        "task_type": "SEQ_2_SEQ_LM" if isinstance(model, T5) else "CAUSAL_LM",
        "base_model_name_or_path": base.origin,
        "target_modules": sorted({module.rpartition(".")[2] for module in ranks}),
        "fan_in_fan_out": model.transposed(name),
        "r": rank,
        "lora_alpha": scale * rank,
        "rank_pattern": {module: r for module, r in ranks.items() if r != rank},
        "alpha_pattern": {
            module: scale * r for module, r in ranks.items() if r != rank
        },
    }
    if base.origin.startswith(hub.PREFIX):
        repository, _ = hub.parts_of(base.origin)
        config |= {"base_model_name_or_path": repository, "revision": base.folder.name}
    return {hub.ADAPTER_WEIGHTS: weights, hub.ADAPTER: config}


def write(files: Files, folder: Path) -> None:
    """The folder gets the files only once they are all complete."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as draft:
            for name, content in files.items():
                path = Path(draft, name)
                if name.endswith(".safetensors"):
                    for key, array in content.items():
                        content[key] = np.ascontiguousarray(array)
                    save_file(content, path, {"format": "pt"})
                    shutil.copymode(Path(draft, hub.TOKENIZER), path)  # not private
                elif isinstance(content, str):
                    path.write_bytes(content.encode())
                else:
                    path.write_bytes(json.dumps(content, indent=2).encode())
            for name in files:
                Path(draft, name).rename(folder / name)
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot write {folder} ({error}). Change --out.") from None
