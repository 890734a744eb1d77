"""The logit lens: after which block does a language model know the next token?

python -m tinyattn.train.examples.logit_lens [RUN] [TEXT]

Every block adds to one residual stream, and the output layer reads only its last state.
The lens gives it the earlier states too (nostalgebraist 2020).
"""

import sys
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn.train import load

USUAL = "hf:openai-community/gpt2"


def main(name: str = USUAL, text: str = "The Eiffel Tower is in the city of") -> None:
    run: Any = load(name)
    model, ids = run.model, np.array([run.ids(text)])  # (1, T)
    blocks = range(len(model.decoder.blocks))
    names = [f"decoder.blocks.{n}.residual_stream" for n in blocks]

    with model.evaluating():
        with ta.watch(model, *names) as seen:
            features, _, _ = model.decode(None, ids)
        answer = model.output(features[0, -1]).numpy().argmax()
        print(f"In the end, the model chooses {run.tokenizer.piece(answer)}")

        for n in blocks:
            x = seen[names[n]][0].output[0, -1]  # (D,): the last token's stream
            if model.decoder.norm:  # a post-norm model has normalised it already
                x = model.decoder.norm(x)
            p = ta.softmax(model.output(x)).numpy()  # (V,)
            rank, guess = 1 + (p > p[answer]).sum(), run.tokenizer.piece(p.argmax())
            print(f"After block {n + 1:2} it has rank {rank:5}. The first is {guess}")

    run.logit_lens(text).save("lens.png")  # the same for every token of the text
    print("Picture: lens.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
