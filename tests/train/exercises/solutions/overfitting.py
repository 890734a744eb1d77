from tinyattn.train.data import practice

ANSWER = "b"
EXPLANATION = """
With so few sentences, the model can learn each one by heart, and it becomes very
sure of them. That helps nothing with a new sentence, where a sure but wrong
prediction has a very high loss.
"""


def mean_loss(model, pairs):
    source = practice.encode([english for english, _ in pairs])
    target = practice.encode([french for _, french in pairs])
    with model.evaluating():
        return model.loss(source, target).item() / (target > 0).sum()


def best_step(validation_losses):
    return min(sorted(validation_losses), key=validation_losses.get)


WRONG = [
    ("Is dropout on", "with model.evaluating():", "if True:"),
    ("left in evaluation mode", "with model.evaluating():", "if model.eval():"),
    ("by the sentences", "(target > 0).sum()", "len(target)"),
]
