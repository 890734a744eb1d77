"""Search speed beside CTranslate2, a C++ engine, on the same weights in float32.

    pip install ctranslate2
    python benchmarks/search.py RUN    # a default `transformer` of multi30k-tok

Both translate test2016 on all the cores. They take turns, because a shared machine's
speed drifts. Our time is that of `run.translate`, from text to text, and so is theirs.
"""

import argparse
import sys
import tempfile

import ctranslate2
import numpy as np
import workloads

from tinyattn.fused.process import keep_freed_memory
from tinyattn.models import Transformer
from tinyattn.models.blocks import sinusoids
from tinyattn.train import load
from tinyattn.train.trainer import machine

ALONE = 40  # sentences that are translated one by one


def fill_linear(spec, *layers):
    spec.weight = np.concatenate([layer.weight.numpy() for layer in layers])
    spec.bias = np.concatenate([layer.bias.numpy() for layer in layers])


def fill_norm(spec, norm):
    spec.gamma, spec.beta = norm.weight.numpy(), norm.bias.numpy()


def fill_stack(spec, stack, width):
    spec.position_encodings.encodings = sinusoids(np.arange(1024), width).astype("f")
    fill_norm(spec.layer_norm, stack.norm)
    for layer, block in zip(spec.layer, stack.blocks, strict=True):
        mine, theirs = block.self_attention, layer.self_attention
        fill_linear(theirs.linear[0], mine.query, mine.key, mine.value)
        fill_linear(theirs.linear[1], mine.output)
        fill_norm(theirs.layer_norm, block.around_self.norm)
        if stack.causal:
            mine, theirs = block.cross_attention, layer.attention
            fill_linear(theirs.linear[0], mine.query)
            fill_linear(theirs.linear[1], mine.key, mine.value)
            fill_linear(theirs.linear[2], mine.output)
            fill_norm(theirs.layer_norm, block.around_cross.norm)
        fill_linear(layer.ffn.linear_0, block.widen)
        fill_linear(layer.ffn.linear_1, block.narrow)
        fill_norm(layer.ffn.layer_norm, block.around_ffn.norm)


def convert(run, folder):
    model, settings = run.model, run.plan.settings
    spec = ctranslate2.specs.TransformerSpec.from_config(
        settings["layers"], settings["heads"], pre_norm=True
    )
    table = model.embedding.weight.numpy()
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = table
    spec.decoder.projection.weight = model.output.weight.numpy()
    fill_stack(spec.encoder, model.encoder, model.width)
    fill_stack(spec.decoder, model.decoder, model.width)
    spec.register_source_vocabulary(run.tokenizer.tokens)
    spec.register_target_vocabulary(run.tokenizer.tokens)
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize()
    spec.save(folder)


def peer(run, folder, **threads):
    engine = ctranslate2.Translator(folder, compute_type="float32", **threads)
    tokenizer = run.tokenizer

    def translate(sentences, beam):
        tokens = [[tokenizer.tokens[i] for i in tokenizer.encode(s)] for s in sentences]
        results = engine.translate_batch(tokens, beam_size=beam, max_batch_size=32)
        ids = [[tokenizer.ids.get(t, 1) for t in r.hypotheses[0]] for r in results]
        return [tokenizer.decode(row) for row in ids]

    return translate


def race(title, ours, theirs, groups, beam, rounds):
    def task(translate):
        return lambda: [text for group in groups for text in translate(group, beam)]

    mine, other = workloads.race(title, task(ours), task(theirs), rounds)
    print(f"  {np.mean(np.array(mine) == other):.1%} of the translations are the same")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("run")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    keep_freed_memory()  # as every command does
    run = load(args.run)
    usual = {"norm": "pre", "positions": "sinusoidal", "kv_heads": 0}
    usual |= {"normalizer": "layer", "feed_forward": "relu"}
    if type(run.model) is not Transformer or usual | run.plan.settings != (
        run.plan.settings | usual
    ):
        sys.exit("Give a run of `transformer` with the default kinds of layers.")
    sources = [source for source, _ in run.corpus.test]
    singly = [[source] for source in sources[:ALONE]]
    with tempfile.TemporaryDirectory() as folder:
        convert(run, folder)
        bulk = peer(run, folder, inter_threads=machine.cores(), intra_threads=1)
        alone = peer(run, folder, intra_threads=machine.cores())
        race("Beam 5, in bulk", run.translate, bulk, [sources], 5, args.rounds)
        race("Greedy, in bulk", run.translate, bulk, [sources], 1, args.rounds)
        race("Beam 5, one by one", run.translate, alone, singly, 5, args.rounds)


if __name__ == "__main__":
    main()
