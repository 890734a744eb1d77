import tinyattn as ta

ANSWER = "c"
EXPLANATION = """
The gradient gives the slope only near the present weights. Small steps are safe,
but many are needed. A very long step jumps over the valley, and lands where the
loss is higher.
"""


def descend(model, batches, rate):
    losses = []
    for english, target in batches:
        loss = model.loss(english, target) / (target > 0).sum()
        model.zero_grad()
        loss.backward()
        with ta.no_grad():
            for weight in model.parameters():
                weight -= rate * weight.grad
        losses += [loss.item()]
    return losses


WRONG = [
    ("never cleared", "        model.zero_grad()\n", ""),
    ("not divided", " / (target > 0).sum()", ""),
]
