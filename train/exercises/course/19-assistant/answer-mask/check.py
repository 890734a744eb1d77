import numpy as np

from tinyattn.train.exercises import expect, marks


def examples_of(random, lengths, turns=1):
    """Examples with these lengths of prompt and answer, and their end token."""
    end = int(random.integers(3))

    def words(count):
        return random.integers(3, 10, count).tolist()

    earlier = [i for _ in range(turns - 1) for i in [*words(1), end]]
    return [(earlier + words(p), words(a)) for p, a in lengths], end


def compare(work, examples, end):
    _, _, mask = work.training_batch(examples, end)
    T = max(len(prompt + answer) for prompt, answer in examples)
    expect(np.shape(mask), (len(examples), T), "the mask's shape")
    first = np.array([[len(prompt)] for prompt, _ in examples])
    last = first + [[len(answer)] for _, answer in examples]  # the end token's place
    place = np.arange(1, T + 1)  # of each target
    mistakes = {
        "The end token does not count, so the model never learns to stop.": (
            (first <= place) & (place < last)
        ),
        "The padding counts too.": first <= place,
        "The prompt counts too.": place <= last,
        "The mask marks the answer in the inputs, and not in the targets.": (
            (first < place) & (place <= last + 1)
        ),
    }
    expect(mask, (first <= place) & (place <= last), "the mask", mistakes)


@marks(2)
def next_ids(work, random, B=3, T=3):
    """Each target is the id after its input, and the rows are filled up with `end`."""
    examples, end = examples_of(random, random.integers(1, T + 1, (B, 2)))
    inputs, targets, _ = work.training_batch(examples, end)
    rows = [prompt + answer for prompt, answer in examples]
    ids = np.array([x + [end] * (max(map(len, rows)) + 1 - len(x)) for x in rows])
    expect(inputs, ids[:, :-1], "the inputs")
    expect(targets, ids[:, 1:], "the targets")


@marks(3)
def one_example(work, random, prompt=3, answer=3):
    """The model learns all that it must write, and nothing of the prompt."""
    compare(work, *examples_of(random, [(prompt + 1, answer)]))


@marks(3)
def padding(work, random, B=2, T=3):
    """In a batch, the padding does not count."""
    lengths = [(T + 1, T + 1), *random.integers(1, T + 1, (B, 2))]
    compare(work, *examples_of(random, lengths))


@marks(2)
def conversation(work, random, turns=2, T=2):
    """It is right with earlier turns in the prompt, and with an empty answer."""
    compare(work, *examples_of(random, [(T, 0), (1, T)], turns + 1))
