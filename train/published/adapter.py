"""A LoRA adapter in the files of the peft library, to be added to its model."""

import re
from pathlib import Path

import numpy as np

from tinyattn.models.pretrained.published import option

from ..errors import InputError
from . import hub

PREFIX = "base_model.model."  # of each weight's name
# Any other setting must be off. These are either used here, or change no result.
KNOWN = """r lora_alpha rank_pattern alpha_pattern use_rslora base_model_name_or_path
    revision peft_type peft_version task_type auto_mapping inference_mode lora_dropout
    target_modules exclude_modules layers_to_transform layers_pattern fan_in_fan_out
    bias init_lora_weights eva_config megatron_core qalora_group_size runtime_config"""


class Adapter:
    """`layers` has A and (α / r) B for each weight that changes, by their names."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.file = name, folder / hub.ADAPTER_WEIGHTS
        self.config = config = hub.read_json(folder / hub.ADAPTER)
        try:
            option(config, "peft_type", "LORA")
            option(config, "task_type", None, "CAUSAL_LM", "SEQ_2_SEQ_LM")
            option(config, "bias", "none")
            # The other ways to begin also change the model's own weights.
            ways = True, False, "gaussian", "eva", "orthogonal"
            option(config, "init_lora_weights", *ways)
            for key in sorted(config.keys() - KNOWN.split()):
                option({key: config[key] or None}, key, None)
            with hub.opened(self.file) as tensors:
                found = {key: tensors.get_tensor(key) for key in sorted(tensors.keys())}
            if not found:
                raise ValueError("It holds no weights.")
            self.layers = dict(self.layer(key, found) for key in found)
        except (ValueError, TypeError, AttributeError, re.error) as error:
            raise InputError(
                f"Cannot use the adapter {name}: {error} Merge it into its model with "
                "peft's merge_and_unload."
            ) from None

    def layer(
        self, key: str, found: dict[str, np.ndarray]
    ) -> tuple[str, tuple[np.ndarray, np.ndarray]]:
        module = key.rpartition(".lora_")[0]
        names = [f"{module}.lora_{part}.weight" for part in "AB"]
        if key not in names or "lm_head" in key:
            raise ValueError(f"{key} is not an adapter of an inner linear layer.")
        if not all(name in found for name in names):
            raise ValueError(f"{key} lacks its other half.")
        A, B = (found[name].astype(np.float32) for name in names)
        if not (A.ndim == B.ndim == 2 and len(A) == B.shape[1] > 0):
            raise ValueError(f"{key} has a wrong shape.")
        module = module.removeprefix(PREFIX)
        alphas = self.config.get("alpha_pattern") or {}
        fits = (alphas[x] for x in alphas if re.match(rf"(.*\.)?({x})$", module))
        alpha = next(fits, self.config.get("lora_alpha", 8))
        if type(alpha) not in (int, float) or not np.isfinite(alpha):
            raise ValueError(f"lora_alpha={alpha!r:.80} is not a number.")
        scale = alpha / len(A) ** (0.5 if self.config.get("use_rslora") else 1)
        return f"{module}.weight", (A, scale * B)

    def base(self, revision: str) -> str:
        """The name of its model. Only an adapter from the hub may cause a download."""
        named = str(self.config.get("base_model_name_or_path") or "")
        named = named.removeprefix(hub.PREFIX)
        revision = revision or self.config.get("revision") or ""
        on_hub = hub.PREFIX + named + (f"@{revision}" if revision else "")
        if self.name.startswith(hub.PREFIX):
            if hub.is_repository(named):
                return on_hub
        elif named and (Path(named) / hub.CONFIG).is_file():
            return named
        elif hub.is_repository(named) and hub.cached(on_hub):
            return on_hub
        fetch = f"Download it once, with: tinyattn generate {on_hub} Hello. Or put"
        raise InputError(
            f"The adapter {self.name} is for the model {named!r:.200}, which is not "
            f"here. {fetch if hub.is_repository(named) else 'Put'} that model's folder "
            f"as base_model_name_or_path in {hub.ADAPTER}."
        )
