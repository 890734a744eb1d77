"""Tiny stand-ins for t5-small and SmolLM2: the same kinds of file, random weights."""

import json

import ml_dtypes
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from tinyattn.train.data import practice

from .published import CONFIGS, V, weights_of

LINES = [line for pair in practice.sentences(300) for line in pair]


def save(folder, config, weights, tokenizer):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config | {"vocab_size": V}), "utf-8")
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    content = json.loads(tokenizer.to_str())
    if merges := content["model"].get("merges"):  # as the pinned file has them
        content["model"]["merges"] = [" ".join(pair) for pair in merges]
    (folder / "tokenizer.json").write_text(json.dumps(content), "utf-8")
    return folder


def tiny_t5(folder):
    special = ["<pad>", "</s>", "<unk>"]
    text = "▁translate▁English▁to▁French:▁" + "▁".join(practice.WORDS[4:])
    pieces = [text[i : i + n] for n in (1, 2, 3) for i in range(len(text))]
    pieces = [x for x in dict.fromkeys(pieces) if "▁" not in x[1:]][: V - 3]
    rows = [(x, 0.0) for x in special] + [
        (x, -(i**0.5)) for i, x in enumerate(pieces, 2)
    ]
    tokenizer = Tokenizer(models.Unigram(rows, unk_id=2))
    steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens(special)
    config = CONFIGS["t5"] | {"eos_token_id": 1}
    return save(folder, config, weights_of(config), tokenizer)


def tiny_smollm2(folder):
    tokenizer = Tokenizer(models.BPE())
    steps = [pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(False)]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=V,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([*LINES, *["it's  42\n\n"] * 300], trainer)
    config = CONFIGS["llama"] | {"rope_theta": 100_000, "rms_norm_eps": 1e-5}
    config |= {"tie_word_embeddings": True, "eos_token_id": 2}
    weights = {k: w.astype(ml_dtypes.bfloat16) for k, w in weights_of(config).items()}
    del weights["lm_head.weight"]
    return save(folder, config, weights, tokenizer)
