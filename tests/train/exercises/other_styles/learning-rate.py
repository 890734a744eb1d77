# exercise: learning-rate
import numpy as np


def descend(model, batches, rate):
    losses = []
    for source, target in batches:
        for weight in model.parameters():
            weight.grad = None
        loss, n = model.loss(source, target), int(np.count_nonzero(target))
        loss.backward()
        losses.append(loss.item() / n)
        for weight in model.parameters():
            weight.data = weight.data - rate / n * weight.grad
    return losses


ANSWER = "c."
EXPLANATION = """Small steps need many updates to get anywhere. Very large steps jump
over the valley and land higher on its other side, where the gradient is steeper, so the
loss grows."""
