"""Tiny published models with random weights, in the files that the hub would have."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from .runs import PAIRS

V, D, F = 320, 12, 10
TEMPLATE = (
    "{% for m in messages %}{{ bos_token }}{{ m.role }}\n{{ m.content }}{{ eos_token }}"
    "{% endfor %}{% if add_generation_prompt %}{{ bos_token }}assistant\n{% endif %}"
)
TASKS = {"translation_en_to_fr": {"prefix": "English to French: "}}
T5 = {"model_type": "t5", "d_model": D, "d_ff": F, "num_heads": 2, "d_kv": 4}
T5 |= {"num_layers": 2, "decoder_start_token_id": 0, "task_specific_params": TASKS}
CONFIGS = {
    "t5": T5,
    "flan": T5
    | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    | {"num_decoder_layers": 1, "relative_attention_num_buckets": 8},
    "gpt2": {"model_type": "gpt2", "n_embd": D, "n_head": 3, "n_layer": 2}
    | {"n_inner": F, "n_positions": 64, "bos_token_id": 1, "layer_norm_epsilon": 0.01},
    "llama": {"model_type": "llama", "hidden_size": D, "intermediate_size": F}
    | {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 6}
    | {"num_hidden_layers": 2, "rope_theta": 50, "bos_token_id": 2},
}
# Of a head's three pairs, one keeps its speed, one is slowed, and one is in between.
SLOWED = {"rope_type": "llama3", "factor": 8.0, "original_max_position_embeddings": 40}
SLOWED |= {"low_freq_factor": 0.5, "high_freq_factor": 3.0}
QWEN = CONFIGS["llama"] | {"use_sliding_window": False, "sliding_window": 4}
CONFIGS["llama3"] = CONFIGS["llama"] | {"rope_scaling": SLOWED}
CONFIGS["qwen2"] = QWEN | {"model_type": "qwen2"}
CONFIGS["qwen3"] = QWEN | {"model_type": "qwen3", "rms_norm_eps": 0.01}


def t5_shapes(config):
    gated = "feed_forward_proj" in config
    yield from [("shared", (V, D))] + [("lm_head", (V, D))] * gated
    for stack, kinds in [("encoder", ["Self"]), ("decoder", ["Self", "EncDec"])]:
        buckets = config.get("relative_attention_num_buckets", 32)
        first = f"{stack}.block.0.layer.0.SelfAttention"
        yield f"{first}.relative_attention_bias", (buckets, 2)
        yield f"{stack}.final_layer_norm", (D,)
        for n in range(config.get(f"num_{stack}_layers", 2)):
            layer = f"{stack}.block.{n}.layer"
            yield from (
                (f"{layer}.{i}.layer_norm", (D,)) for i in range(len(kinds) + 1)
            )
            for i, kind in enumerate(kinds):
                yield from ((f"{layer}.{i}.{kind}Attention.{x}", (8, D)) for x in "qkv")
                yield f"{layer}.{i}.{kind}Attention.o", (D, 8)
            dense = f"{layer}.{len(kinds)}.DenseReluDense"
            yield from (
                (f"{dense}.{x}", (F, D)) for x in ["wi_0", "wi_1"] * gated or ["wi"]
            )
            yield f"{dense}.wo", (D, F)


def gpt2_shapes(config):
    yield from {"wte": (V, D), "wpe": (64, D), "ln_f": (D,)}.items()
    block = {"ln_1": (D,), "attn.c_attn": (D, 3 * D), "attn.c_proj": (D, D)}
    block |= {"ln_2": (D,), "mlp.c_fc": (D, F), "mlp.c_proj": (F, D)}
    yield from ((f"h.{n}.{k}", shape) for n in range(2) for k, shape in block.items())


def llama_shapes(config):
    yield from {
        "model.embed_tokens": (V, D),
        "lm_head": (V, D),
        "model.norm": (D,),
    }.items()
    block = {"input_layernorm": (D,), "post_attention_layernorm": (D,)}
    block |= {"self_attn.q_proj": (24, D), "self_attn.o_proj": (D, 24)}
    block |= {"self_attn.k_proj": (12, D), "self_attn.v_proj": (12, D)}
    block |= {"mlp.gate_proj": (F, D), "mlp.up_proj": (F, D), "mlp.down_proj": (D, F)}
    if config["model_type"] == "qwen3":
        block |= {"self_attn.q_norm": (6,), "self_attn.k_norm": (6,)}
    for n in range(2):
        yield from ((f"model.layers.{n}.{k}", shape) for k, shape in block.items())


qwen2_shapes = qwen3_shapes = llama_shapes


def weights_of(config, seed=0):
    kind, random, found = config["model_type"], np.random.default_rng(seed), {}
    for name, shape in globals()[f"{kind}_shapes"](config):
        found[f"{name}.weight"] = random.normal(len(shape) == 1, 0.5, shape)
        if kind == "gpt2" and name not in ("wte", "wpe"):
            found[f"{name}.bias"] = random.normal(0, 0.5, shape[-1])
        if kind == "qwen2" and name.endswith(("q_proj", "k_proj", "v_proj")):
            found[f"{name}.bias"] = random.normal(0, 0.5, shape[0])
    return {name: weight.astype(np.float32) for name, weight in found.items()}


def tokenizer_of(name):
    """Byte-level pieces. T5's start token is 0, and every model's end token is 1."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=V - 4,  # published tables have rows to spare, too
        special_tokens=["<pad>", "<end>", "<start>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([text for pair in PAIRS for text in pair], trainer)
    if name == "llama":
        tokenizer.post_processor = processors.TemplateProcessing(
            "<start> $A", special_tokens=[("<start>", 2)]
        )
    return tokenizer


def publish(folder, name, seed=0, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    config = CONFIGS[name] | {"vocab_size": V, "eos_token_id": 1}
    save_file(weights_of(config, seed), folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config | changes), "utf-8")
    tokenizer_of(name).save(str(folder / "tokenizer.json"))
    about = {"bos_token": "<start>", "eos_token": {"content": "<end>"}}
    about |= {"chat_template": TEMPLATE} if name == "llama" else {}
    (folder / "tokenizer_config.json").write_text(json.dumps(about), "utf-8")
    return folder
