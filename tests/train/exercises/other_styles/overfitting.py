# exercise: overfitting
import numpy as np

from tinyattn.train.data import practice


def mean_loss(model, pairs):
    total = count = 0
    with model.evaluating():
        for english, french in pairs:
            target = practice.encode([french])
            total += model.loss(practice.encode([english]), target).item()
            count += np.count_nonzero(target)
    return total / count


def best_step(validation_losses):
    steps = np.sort(list(validation_losses))
    return steps[np.argmin([validation_losses[step] for step in steps])]


ANSWER = "(b)"
EXPLANATION = """With only 24 sentences the model can learn each one by heart. It grows
ever more certain of patterns that hold only there, so its mistakes on new sentences
cost more and more."""
