# exercise: answer-mask
def training_batch(examples, end):
    T = max(len(p) + len(a) for p, a in examples)
    rows = [(p + a + [end] * T)[: T + 1] for p, a in examples]
    mask = [
        ([0] * (len(p) - 1) + [1] * (len(a) + 1) + [0] * T)[:T] for p, a in examples
    ]
    return [[row[:-1] for row in rows], [row[1:] for row in rows], mask]
