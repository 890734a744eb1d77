"""The book's diagrams. Each function draws the file of its name.

python docs/publish/diagrams.py
"""

from pathlib import Path

from sketch import Sketch

FOLDER = Path(__file__).parents[1] / "book/diagrams"
ENGLISH, FRENCH = ["the", "black", "cat"], ["le", "chat", "noir"]


def network():
    s = Sketch(520, 200)
    inputs = [
        s.box(65, y, text, "data") for y, text in [(55, "article"), (115, "noun")]
    ]
    hidden = [s.box(235, y, "neuron") for y in (30, 85, 140)]
    output = s.box(375, 85, "neuron")
    for neuron in hidden:
        for x in inputs:
            s.arrow(x, neuron)
        s.arrow(neuron, output)
    s.arrow(output, s.box(475, 85, "agree?", "data"))
    for x, text in [(65, "inputs"), (235, "hidden layer"), (375, "output layer")]:
        s.note(x, 182, text)
    return s


def graph():
    s = Sketch(520, 175)
    labels = ["x = 2", "h = 3x = 6", "s = h h = 36", "y = s + h = 42"]
    x, h, square, y = (
        s.box(at, 85, text, "data")
        for at, text in zip((40, 160, 302, 450), labels, strict=True)
    )
    s.chain(x, h, square, y)
    s.arrow(h, (160, 40), (450, 40), y)
    s.note(305, 22, "h is used here too")
    labels = ["dx = 39", "dh = 1 + 6 + 6", "ds = 1", "dy = 1"]
    back = [
        s.box(at, 145, text, "back")
        for at, text in zip((42, 172, 312, 450), labels, strict=True)
    ]
    s.chain(*back[::-1], kind="back")
    return s


def broadcast():
    s = Sketch(520, 170)
    w = s.box(70, 50, "10  20  30", "data")
    s.arrow(w, s.box(380, 50, "10  20  30\n10  20  30", "data"))
    s.note(225, 32, "forward: w is copied")
    dw = s.box(70, 130, "5  7  9", "back")
    s.arrow(s.box(380, 130, "1  2  3\n4  5  6", "back"), dw, kind="back")
    s.note(225, 112, "backward: the rows are added", "back")
    return s


def gradcheck():
    s = Sketch(520, 150)
    f, same = s.box(40, 75, "f, x", "data"), s.box(460, 75, "the same?")
    s.chain(f, s.box(245, 35, "the rules: backward", "back"), same)
    s.chain(f, s.box(245, 115, "the values: f(x + h) and f(x − h)", "value"), same)
    return s


def training():
    s = Sketch(520, 190)
    model, loss = s.box(165, 45, "model"), s.box(455, 45, "loss", "data")
    s.chain(
        s.box(45, 45, "batch", "data"),
        model,
        s.box(310, 45, "probabilities", "weight"),
        loss,
    )
    s.arrow(s.box(465, 125, "right\nanswers", "data"), loss)
    gradients = s.box(330, 155, "gradients", "back")
    s.arrow(loss, gradients, kind="back")
    s.chain(gradients, s.box(165, 155, "optimiser"), model, kind="back")
    s.note(95, 100, "new weights", "back")
    return s


def tokens():
    s = Sketch(520, 215)
    text = s.box(300, 25, "the cats sleep", "word")
    for x, piece, number in [
        (180, "the", 4),
        (260, "cat", 9),
        (340, "s", 5),
        (420, "sleep", 12),
    ]:
        vector = s.box(x, 190, f"row {number}", "value")
        s.chain(
            text,
            s.box(x, 85, piece, "data"),
            s.box(x, 137, str(number), "data"),
            vector,
        )
    for y, label in [(25, "text"), (85, "tokens"), (137, "ids"), (190, "embeddings")]:
        s.note(65, y, label)
    return s


def statistics():
    s = Sketch(520, 230)
    search = s.box(260, 135, "search for the highest product")
    for x, data, model in [
        (125, "sentence pairs", "word table:\nis the meaning kept?"),
        (395, "French text", "language model:\nis it good French?"),
    ]:
        s.chain(s.box(x, 18, data, "word"), s.box(x, 75, model, "weight"), search)
    s.arrow(s.box(110, 205, "the black cat", "word"), search)
    s.arrow(search, s.box(410, 205, "le chat noir", "word"))
    return s


def cells(s, xs, y, name, words, below=58):
    """A row of recurrent cells, each of which reads the word below it."""
    row = [s.box(x, y, name, width=54) for x in xs]
    for x, cell, word in zip(xs, row, words, strict=True):
        s.arrow(s.box(x, y + below, word, "word"), cell)
    s.chain(*row)
    return row


def recurrence():
    s, xs = Sketch(520, 175), (150, 280, 410)
    row = cells(s, xs, 90, "cell", ENGLISH)
    s.arrow(s.box(45, 90, "zeros", "data"), row[0])
    for t, (x, cell) in enumerate(zip(xs, row, strict=True), 1):
        s.arrow(cell, s.box(x, 28, f"h_{t}", "data"))
    s.note(215, 76, "state")
    return s


def lstm():
    s = Sketch(520, 240)
    keep, add, new = (
        s.box(130, 35, "×"),
        s.box(250, 35, "+"),
        s.box(470, 35, "new c", "value"),
    )
    s.chain(s.box(40, 35, "old c", "value"), keep, add, new, kind="value", thickness=3)
    write, show = s.box(250, 90, "×"), s.box(400, 110, "× tanh")
    both = s.box(265, 218, "the word x and the old h", "data")
    gates = [
        (130, "f: keep", keep),
        (215, "i: write", write),
        (310, "candidate", write),
        (400, "o: show", show),
    ]
    for x, label, into in gates:
        s.chain(both, s.box(x, 160, label, "data" if x == 310 else "weight", 80), into)
    s.arrow(write, add)
    s.arrow((400, 35), show, kind="value")
    s.arrow(show, s.box(484, 110, "new h", "data"))
    return s


def fixed_vector(at_every_step):
    s, xs = Sketch(540, 200), (350, 425, 500)
    encoder = cells(s, (40, 115, 190), 95, "read", ENGLISH)
    decoder = cells(s, xs, 95, "write", ["BOS", *FRENCH[:2]])
    vector = s.box(270, 95, "one\nvector", "back", 62)
    s.chain(encoder[-1], vector, decoder[0])
    for x, cell, word in zip(xs, decoder, FRENCH, strict=True):
        s.arrow(cell, s.box(x, 35, word, "word"))
        if at_every_step:
            s.arrow(vector, (270, 135), (x - 36, 135), cell, kind="back")
    s.note(115, 185, "encoder")
    s.note(425, 185, "decoder")
    return s


def sutskever():
    return fixed_vector(False)


def cho():
    return fixed_vector(True)


def memory(s):
    """The source's vectors, and their weighted average."""
    context = s.box(150, 35, "context", "value")
    for x, word, weight in zip(
        (50, 150, 250), ENGLISH, (0.04, 0.05, 0.91), strict=True
    ):
        share, vector = (
            s.box(x, 110, str(weight), "weight"),
            s.box(x, 180, "key, value", "key", 90),
        )
        s.chain(s.box(x, 240, word, "word"), vector, share)
        s.arrow(share, context, kind="value", thickness=1 + 3 * weight)
    return context, share


def bahdanau():
    s = Sketch(540, 260)
    context, weights = memory(s)
    old, step = (
        s.box(365, 110, "old state:\nthe query", "query"),
        s.box(485, 110, "2. step"),
    )
    s.arrow(old, weights, kind="query")
    s.note(345, 155, "1. attend", "query")
    s.arrow(old, step)
    s.arrow(context, (420, 35), step, kind="value")
    s.chain(s.box(485, 180, "le", "word"), step, s.box(485, 35, "chat", "word"))
    return s


def luong():
    s = Sketch(540, 260)
    context, weights = memory(s)
    step, new = (
        s.box(400, 180, "1. step"),
        s.box(400, 110, "new state:\nthe query", "query"),
    )
    combine = s.box(400, 35, "3. combine")
    s.chain(
        s.box(400, 240, "le", "word"),
        step,
        new,
        combine,
        s.box(505, 35, "chat", "word"),
    )
    s.arrow(new, weights, kind="query")
    s.note(312, 80, "2. attend", "query")
    s.arrow(context, combine, kind="value")
    s.arrow(s.box(500, 180, "last o", "data"), step)
    return s


def beam():
    s = Sketch(520, 200)
    start = s.box(40, 100, "BOS", "data")
    for y, word, p, ends in [
        (52, "a", 0.6, (0.55, 0.45)),
        (148, "the", 0.4, (0.9, 0.1)),
    ]:
        first = s.box(170, y, f"{word}: {p}", "weight")
        s.arrow(start, first)
        for dy, noun, q in zip((-23, 23), ("cat", "dog"), ends, strict=True):
            label = f"{word} {noun}: {p} × {q} = {p * q:.2f}"
            s.arrow(
                first, s.box(390, y + dy, label, "weight" if dy < 0 else "word", 220)
            )
    return s


def self_attention():
    s = Sketch(540, 200)
    x = s.box(45, 100, "words", "data")
    q, k, v = (
        s.box(155, y, text, kind, 80)
        for y, text, kind in [
            (30, "queries", "query"),
            (100, "keys", "key"),
            (170, "values", "value"),
        ]
    )
    scores, average = s.box(285, 65, "Q Kᵀ / √d"), s.box(420, 170, "weighted average")
    for part, into, kind in [
        (q, scores, "query"),
        (k, scores, "key"),
        (v, average, "value"),
    ]:
        s.arrow(x, part)
        s.arrow(part, into, kind=kind)
    s.chain(scores, s.box(420, 65, "softmax:\nthe weights", "weight"), average)
    return s


def heads():
    s = Sketch(540, 150)
    whole, join = s.box(55, 75, "Q, K, V", "data"), s.box(385, 75, "join")
    for y, label in [(30, "head 1: columns 1 to d"), (120, "head 2: the next d")]:
        s.chain(whole, s.box(225, y, label, "weight", 190), join)
    s.arrow(join, s.box(485, 75, "linear"))
    return s


def tower(s, x, top, first, sublayers, last, width=150):
    """Each sublayer has a path around it, and a sum after it."""
    y = top + 60 + 75 * len(sublayers)
    below, boxes = s.box(x, y, first, "data"), []
    for label, kind in sublayers:
        y -= 75
        box, add = (
            s.box(x, y + 20, label, kind, width),
            s.box(x, y - 18, "+", "word", 14),
        )
        side = x - width / 2 - 12
        s.arrow((x, y + 48), (side, y + 48), (side, y - 18), add)
        s.arrow(below, box)
        s.arrow(box, (x, y - 11))
        below = x, y - 25
        boxes.append(box)
    end = s.box(x, top - 6, last, "data")
    s.arrow(below, end)
    return boxes, end


def transformer():
    s = Sketch(540, 365)
    own, forward = ("self-attention", "weight"), ("feed-forward", "layer")
    _, encoded = tower(s, 120, 105, "source + positions", [own, forward], "memory")
    layers = [
        ("causal self-attention", "weight"),
        ("cross-attention", "weight"),
        forward,
    ]
    boxes, _ = tower(
        s, 410, 30, "target so far + positions", layers, "the next word's logits", 170
    )
    s.arrow(encoded, (250, 99), (250, boxes[1][1]), boxes[1], kind="key")
    s.note(255, 82, "keys, values", "key")
    s.note(120, 350, "encoder")
    s.note(410, 350, "decoder")
    return s


def language_model():
    s, xs = Sketch(520, 215), (80, 200, 320, 440)
    for t, (read, written) in enumerate(
        zip(["BOS", *FRENCH], [*FRENCH, "dort"], strict=True)
    ):
        block = s.box(xs[t], 90, "blocks")
        s.arrow(block, s.box(xs[t], 25, written, "word"))
        s.box(xs[t], 185, read, "data", 60)
        for x in xs[: t + 1]:
            s.arrow((x, 168), block, kind="weight")
    return s


def published():
    s = Sketch(560, 360)
    for x, name, first, layers, last in [
        (
            100,
            "T5's decoder",
            "words",
            ["causal, + bias", "cross-attention", "ReLU layer"],
            "RMSNorm",
        ),
        (
            285,
            "GPT-2",
            "words + positions",
            ["causal attention", "GELU layer"],
            "LayerNorm",
        ),
        (470, "Llama", "words", ["causal, rotary", "gated layer"], "RMSNorm"),
    ]:
        kinds = [(label, "layer" if "layer" in label else "weight") for label in layers]
        tower(s, x, 25 + 75 * (3 - len(layers)), first, kinds, last, 130)
        s.note(x, 345, name)
    return s


def lora():
    s = Sketch(520, 140)
    x, add = s.box(30, 70, "x", "data"), s.box(420, 70, "+")
    s.chain(x, s.box(225, 30, "W: large, and frozen"), add, s.box(490, 70, "y", "data"))
    s.chain(
        x,
        s.box(150, 110, "A: to r numbers", "back"),
        s.box(310, 110, "B: back again", "back"),
        add,
    )
    return s


def twins():
    s = Sketch(540, 150)
    logits, loss = s.box(40, 75, "logits", "data"), s.box(505, 75, "loss", "data")
    steps = [
        s.box(x, 35, name, width=56)
        for x, name in zip(
            range(125, 450, 76), ["max", "exp", "sum", "log", "pick"], strict=True
        )
    ]
    s.chain(logits, *steps, loss)
    s.chain(logits, s.box(275, 115, "the twin: one op, with one rule", "value"), loss)
    return s


def stream():
    s = Sketch(540, 215)
    start, output = s.box(50, 100, "embedding", "data"), s.box(495, 100, "output")
    sums = [s.box(x, 100, "+") for x in (235, 395)]
    s.chain(start, *sums, output, kind="value", thickness=3)
    for n, (x, add) in enumerate(zip((130, 290), sums, strict=True), 1):
        layer = s.box(x + 52, 35, f"layer {n}", "weight", 72)
        s.arrow((x - 8, 100), (x - 8, 35), layer)
        s.arrow(layer, (add[0], 35), add)
        lens = s.box(x + 20, 165, "output", "back")
        s.arrow((x + 20, 100), lens, kind="back")
    for n, x in enumerate((160, 320, 432)):
        s.note(x, 82, f"x_{n}", "value")
    s.note(230, 200, "the lens: the same output layer, used earlier", "back")
    return s


def induction():
    s, xs = Sketch(540, 235), (110, 225, 345, 470)
    words = [
        s.box(x, 210, word, "word")
        for x, word in zip(xs, ["cat", "black", "…", "cat"], strict=True)
    ]
    key = s.box(xs[1], 125, "key: I come after cat", "key")
    query = s.box(xs[3], 125, "query: after cat?", "query", 130)
    s.arrow(words[0], key, kind="key")
    s.arrow(words[1], key)
    s.arrow(words[3], query)
    s.arrow(query, key, kind="query")
    s.note(362, 106, "they match", "query")
    value = s.box(xs[1], 45, "value: black", "value")
    s.arrow(key, value)
    s.arrow(value, s.box(xs[3], 45, "black", "word"), kind="value", thickness=3)
    s.note(75, 165, "layer 1 copies\nthe token before", "key")
    s.note(75, 45, "layer 2 copies\nwhat followed", "value")
    return s


def assistant():
    s = Sketch(540, 200)
    steps = [
        (80, "running text", "pretraining", "base model:\ncontinues a text"),
        (270, "conversations", "instruction tuning", "tuned model:\nanswers"),
        (460, "preferences", "DPO", "assistant:\nanswers better"),
    ]
    before = None
    for x, data, name, result in steps:
        step, model = s.box(x, 85, name, width=140), s.box(x, 165, result, "value", 140)
        s.chain(s.box(x, 22, data, "data"), step, model)
        if before:
            s.arrow(before, (x - 100, 165), (x - 100, 85), step, kind="value")
        before = model
    return s


def answer_loss():
    s = Sketch(560, 190)
    tokens = ["<user>", "who", "?", "<assistant>", "the", "cat", "<end>"]
    xs = 100, 170, 240, 325, 415, 500
    for t, x in enumerate(xs):
        kind = "back" if t >= 3 else "word"
        s.arrow(s.box(x, 168, tokens[t], "data"), (x, 127))
        s.arrow((x, 93), s.box(x, 55, tokens[t + 1], kind))
    s.box(300, 110, "the model", width=470)
    s.note(30, 168, "input")
    s.note(30, 55, "target")
    s.note(170, 18, "no loss")
    s.note(415, 18, "the loss counts these", "back")
    return s


def split():
    """Each number keeps its head's colour, so that the eye can follow it."""
    s = Sketch(520, 335)
    words, kinds = ["cat", "ate", "it"], ["weight", "back"]

    def pair(x, y, number):
        for i in range(2):
            s.box(x + 30 * i, y, str(number + i), kinds[number % 4 // 2], 28)

    for x, title, gap in [(125, "x: (T, D)", 0), (410, "reshape: (T, H, d)", 12)]:
        s.note(x, 14, title)
        for t, word in enumerate(words):
            s.note(x - 82 - gap, 48 + 33 * t, word)
            pair(x - 45 - gap, 48 + 33 * t, 4 * t)
            pair(x + 15 + gap, 48 + 33 * t, 4 * t + 2)
        s.arrow((x, 136), (x, 170))
    s.arrow((200, 81), (285, 81))
    for x, title, per_word, per_head in [
        (125, "wrong: reshape to (H, T, d)", 2, 6),
        (410, "swap two axes: (H, T, d)", 4, 2),
    ]:
        s.note(x, 185, title)
        for h in range(2):
            s.note(x - 42 + 84 * h, 320, f"head {h + 1}")
            for t in range(3):
                pair(x - 57 + 84 * h, 219 + 33 * t, per_word * t + per_head * h)
        for t, word in enumerate(words):
            s.note(x - 94, 219 + 33 * t, word)
    return s


DIAGRAMS = [network, graph, broadcast, gradcheck, training, tokens, statistics]
DIAGRAMS += [recurrence, lstm, sutskever, cho, bahdanau, luong, beam, self_attention]
DIAGRAMS += [heads, transformer, language_model, published, lora, twins]
DIAGRAMS += [stream, induction, assistant, answer_loss, split]

if __name__ == "__main__":
    for draw in DIAGRAMS:
        (FOLDER / f"{draw.__name__}.svg").write_text(draw().svg(), "utf-8")
