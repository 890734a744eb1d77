from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Scripted, padded

MISTAKES = {
    "These are logits. They need a log_softmax.": (
        "log_softmax(logits[:, -1])",
        "logits[:, -1]",
    ),
    "Only the last word's log p counts. The prefix's total is forgotten.": (
        "total + log_p",
        "log_p",
    ),
    "A finished translation must keep its place, so the beam gets narrower.": (
        "width - len(finished)",
        "width",
    ),
    "The score is not divided by the length.": ("total / len(ids[1:])", "total"),
    "BOS is counted in the length.": ("len(ids[1:])", "len(ids)"),
    "The ids must not begin with BOS.": (", ids[1:]) for", ", ids) for"),
    "The prefixes that are left at the limit are not returned.": (
        "finished + live",
        "finished",
    ),
    "The best translation must come first.": ("scored, reverse=True", "scored"),
}
agrees = Comparing("search", MISTAKES)


def next_words(package, model, source, prefixes):
    return {
        "the result": package.search.next_log_p(model.on(package), source, prefixes)
    }


@marks(2)
def next_log_p(work, random, K=3, T=3):
    """next_log_p gives the log p of the word after each prefix."""
    prefixes = [[2, *random.integers(4, size=T - 1).tolist()] for _ in range(K)]
    given = {"model": Scripted(random, 4), "source": padded(random, 1, 2)[0]}
    agrees.trial(work, "next_log_p", next_words, **given, prefixes=prefixes)


def searched(package, model, source, **options):
    found = package.search.beam_search(model.on(package), source, **options)
    return {
        "the list of ids": str([[int(i) for i in ids] for _, ids in found]),
        "the list of scores": [score for score, _ in found],
    }


def search(work, random, V, **options):
    given = {"model": Scripted(random, V), "source": padded(random, 1, 2)[0]}
    agrees.trial(work, "beam_search", searched, **given, **options)


@marks(2)
def greedy(work, random, limit=5):
    """With a width of 1, it is greedy search."""
    search(work, random, 5, width=1, limit=limit)


@marks(3)
def competition(work, random, width=4, limit=4):
    """The candidates of all the prefixes compete together."""
    search(work, random, 3, width=width, limit=limit)  # this model has no EOS


@marks(3)
def finishing(work, random, width=5, limit=6):
    """A translation that ends keeps its place, and scores are divided by the length."""
    search(work, random, 4, width=width, limit=limit)
    search(work, random, 4, width=width)
