import numpy as np

from tinyattn import Tensor, nn
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
)

FORBIDDEN = [nn.lora]


def matrices(random, inputs, outputs, r):
    return (
        random.tensor(outputs, inputs),
        random.tensor(r, inputs),
        random.tensor(outputs, r),
    )


def library(x, W, A, B, alpha):
    layer = nn.LoRA(nn.Linear(1, 1, bias=False), len(A), alpha)
    vars(layer).update(weight=W, lora_A=A, lora_B=B)
    return layer(x)


@marks(3)
def output(work, random, N=2, inputs=3, outputs=4, r=2):
    """lora adds the scaled change to the layer's output."""
    given, alpha = matrices(random, inputs, outputs, r), float(random.integers(3, 9))
    for batch in [(N,), (2, N), (), (2, 3, N)]:
        x = random.tensor(*batch, inputs)
        mistakes = {
            "α is not divided by r.": library(x, *given, alpha * r),
            "The change is not scaled by α / r.": library(x, *given, r),
        }
        expect(work.lora(x, *given, alpha), library(x, *given, alpha), "y", mistakes)


@marks(3)
def gradients(work, random, inputs=3, outputs=2, r=2):
    """Gradients reach x, A and B, but not W."""
    x, (W, A, B) = random.tensor(2, inputs), matrices(random, inputs, outputs, r)
    expect_gradients(lambda x, A, B: work.lora(x, W, A, B, 3.0), x, A, B)
    W, B = Tensor(W, requires_grad=True), Tensor(B, requires_grad=True)
    work.lora(x, W, A, B, 3.0).backward(random.array(2, outputs))
    assert W.grad is None, "W gets a gradient, so it is not frozen."


@marks(2)
def merging(work, random, inputs=3, outputs=4, r=2):
    """merged gives one matrix that does the same."""
    given, alpha = matrices(random, inputs, outputs, r), float(random.integers(3, 9))
    want = library(Tensor(np.eye(inputs)), *given, alpha).T
    expect(work.merged(*(x.numpy() for x in given), alpha), want, "the matrix")


@marks(2)
def start(work, random, inputs=3, outputs=4, r=2):
    """At first the layer is unchanged, and B can learn."""
    A, B = work.first_adapters(inputs, outputs, r, random)
    expect((np.shape(A), np.shape(B)), ((r, inputs), (outputs, r)), "the two shapes")
    assert not np.any(B @ A), "At the start, the layer computes something else."
    assert np.any(A), "A is zero, so the gradient of B is zero."
