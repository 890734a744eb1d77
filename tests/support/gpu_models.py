"""Every neural model and its main variants, small enough for the emulated GPU."""

import tinyattn as ta
from tinyattn.models.bahdanau import Bahdanau
from tinyattn.models.cho import Cho
from tinyattn.models.lm import LanguageModel
from tinyattn.models.luong import Luong
from tinyattn.models.pretrained import GPT2, T5, Llama
from tinyattn.models.sutskever import Sutskever
from tinyattn.models.transformer import Transformer
from tinyattn.train.data.batches import target_tokens
from tinyattn.train.trainer.machine import Workers
from tinyattn.train.trainer.recipe import Recipe
from tinyattn.train.trainer.sharding import Stepper

RNN, BLOCKS = {"hidden": 12}, {"heads": 2, "ffn": 12, "layers": 2}
ONE = BLOCKS | {"layers": 1}
PAPER = {"bidirectional": False, "reverse": True, "gaussian": "product"}
MODELS = {
    "sutskever": (Sutskever, RNN),
    "cho": (Cho, RNN),
    "bahdanau": (Bahdanau, RNN),
    "bahdanau, pytorch's gru": (Bahdanau, RNN | {"gru": "pytorch", "tied": False}),
    "luong": (Luong, RNN),
    "luong, location": (Luong, RNN | {"score": "location", "input_feeding": False}),
    "luong, local-m": (Luong, RNN | {"attention": "local-m", "score": "concat"}),
    "luong, local-p": (Luong, RNN | {"attention": "local-p", "window": 1}),
    "luong, as in the paper": (Luong, RNN | PAPER | {"attention": "local-p"}),
    "luong, hard": (Luong, RNN | {"attention": "hard", "score": "dot"}),
    "transformer": (Transformer, BLOCKS),
    "transformer, post": (
        Transformer,
        BLOCKS | {"norm": "post", "positions": "learned"},
    ),
    "lm": (LanguageModel, BLOCKS),
    "t5": (T5, ONE | {"head_width": 4, "decoder_layers": 1, "gated": True}),
    "gpt2": (GPT2, ONE),
    "llama": (Llama, ONE | {"head_width": 4, "kv_heads": 1}),
}
BATCH = [([4, 5, 6, 7], [8, 9, 10]), ([9, 4], [5, 5, 6, 7]), ([10, 10, 8], [4, 6])]


def build(name, device):
    kind, settings = MODELS[name]
    ta.seed(0)
    return kind(11, width=8, **settings).to(device)


def stepper(model, twins=True):
    return Stepper(model, Recipe(clip=0.1), Workers(1), twins=twins)


def gradient(stepper, batch, number=1):
    """The loss and the gradients that a step would use, as raw arrays."""
    learning = [p for p in stepper.parameters if p.requires_grad]
    rest = target_tokens(batch), stepper.recipe.label_smoothing
    loss, gradients = stepper.in_shards(number, stepper.model, learning, batch, *rest)
    return [x.data for x in (loss, *gradients)]
