"""Every neural model and its main variants, small enough for the emulated GPU."""

from unittest import mock

import tinyattn as ta
from tinyattn.models.bahdanau import Bahdanau
from tinyattn.models.cho import Cho
from tinyattn.models.lm import LanguageModel
from tinyattn.models.luong import Luong
from tinyattn.models.pretrained import GPT2, T5, Llama
from tinyattn.models.sutskever import Sutskever
from tinyattn.models.transformer import Transformer
from tinyattn.train.trainer import step
from tinyattn.train.trainer.recipe import Recipe
from tinyattn.train.trainer.sharding import Stepper
from tinyattn.train.trainer.twins import Code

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
    return Stepper(model, Recipe(clip=0.1), code=Code.FUSED if twins else Code.PLAIN)


def gradient(stepper, batch, number=1):
    """The loss and the gradients that a step would use, as raw arrays."""
    with mock.patch.object(step, "update", return_value=0.0) as update:
        loss, _ = stepper.step(batch, number, 1)
    gradients = [x.data for x in update.call_args.args[1]]
    return [stepper.parameters[0].xp.asarray(loss, "float32"), *gradients]
