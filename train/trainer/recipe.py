"""How a neural model is trained, apart from its shape."""

from dataclasses import dataclass
from typing import Any, Literal

from tinyattn import Tensor, nn, optim
from tinyattn.models import Translator

from ..data.tokenizers import Kind
from ..errors import InputError

RATES = {"adam": 0.005, "muon": 0.005, "sgd": 1.0, "adadelta": 1.0}
MOST_SNAPSHOTS = 100  # each holds every weight


@dataclass(frozen=True)
class Recipe:
    """One set of defaults serves every model; docs/performance.md has its scores.

    Settings:
        optimizer: what turns gradients into updates
        lr: the peak learning rate; 0 means 0.005 for adam and muon, and otherwise 1
        embedding_lr: the rate of the embeddings and the output layer, as a multiple
        schedule: trapezoid falls to zero as the budget ends
        warmup: steps over which the rate rises; below 1, a share of the budget
        clip: the largest norm that a gradient may have; 0 means any
        loss_per: what the summed loss is divided by; sgd's rate and clip depend on it
        weight_decay: times the rate, the share of each weight lost at every step
        decay_on: which parameters decay; matrices leaves out gains and biases
        freeze: parameters that do not learn, such as encoder or *.bias,embedding
        lora: with --init, freeze the model and learn adapters of this rank
        label_smoothing: share of each target's probability given to all tokens
        validations: how often the model is validated, and kept if it is the best
        best_by: what picks the best model; auto is bleu, unless outputs are short
        average: also try the mean of the weights at this many last validations
        snapshots: keep the weights so many times, to see the attention being learned
        tokenizer: auto takes words if the corpus has few, and otherwise subwords
        vocabulary: the most tokens, for both languages together
        block_size: for a language model, read running text in windows of so many tokens
    """

    optimizer: Literal["adam", "muon", "sgd", "adadelta"] = "adam"
    lr: float = 0.0
    embedding_lr: float = 1.0
    schedule: Literal["trapezoid", "inverse-sqrt", "halving", "constant"] = "trapezoid"
    warmup: float = 300.0
    clip: float = 1.0
    loss_per: Literal["token", "sentence"] = "token"
    weight_decay: float = 0.0
    decay_on: Literal["matrices", "all"] = "matrices"
    freeze: str = ""
    lora: int = 0
    label_smoothing: float = 0.1
    validations: int = 8
    best_by: Literal["auto", "bleu", "exact_match"] = "auto"
    average: int = 1
    snapshots: int = 0
    tokenizer: Kind = "auto"
    vocabulary: int = 10_000
    block_size: int = 0

    def __post_init__(self) -> None:
        if self.label_smoothing >= 1:
            raise InputError("label_smoothing must be at least 0 and below 1.")
        fastest = self.peak * max(1, self.embedding_lr)
        if self.weight_decay * fastest >= 1:
            raise InputError(
                f"weight_decay={self.weight_decay:g} would wipe the weights out at "
                f"every step. Keep it far below 1 / lr, which is {1 / fastest:g}."
            )
        if self.snapshots > MOST_SNAPSHOTS:
            raise InputError(f"snapshots must be at most {MOST_SNAPSHOTS}.")
        if self.average > self.validations:
            raise InputError(
                f"average={self.average} needs as many validations; there are "
                f"{self.validations}. Set validations too."
            )

    def make_optimizer(self, model: Translator) -> optim.Optimizer:
        every = model.parameters()
        parameters: Any = [p for p in every if p.requires_grad or not self.lora]
        if self.optimizer == "muon" or self.embedding_lr != 1:
            parameters = self.in_groups(model, parameters)
        if self.optimizer == "muon":
            return optim.Muon(parameters, self.peak, betas=(0.9, 0.98))
        if self.optimizer == "adam":
            return optim.Adam(parameters, self.peak, betas=(0.9, 0.98))
        if self.optimizer == "sgd":
            return optim.SGD(parameters, self.peak)
        return optim.Adadelta(parameters, self.peak, rho=0.95)

    def in_groups(self, model: Translator, parameters: list[Any]) -> list[Any]:
        """A table with a row for each token learns in another way than a layer."""
        rows = [m for m in model.modules() if isinstance(m, nn.Embedding)]
        tables = {p for m in [*rows, model.output] for p in m.parameters()}
        theirs: dict[str, Any] = {"muon": False} if self.optimizer == "muon" else {}
        theirs["lr"] = self.embedding_lr * self.peak
        groups = [
            {"params": [p for p in parameters if p not in tables]},
            {"params": [p for p in parameters if p in tables], **theirs},
        ]
        return [group for group in groups if group["params"]]

    def decay_weights(self, parameters: list[Tensor], optimizer: Any) -> None:
        """As in AdamW, the weights shrink directly, and not through the gradient."""
        if not self.weight_decay:
            return
        rates = {p: group["lr"] for group in groups(optimizer) for p in group["params"]}
        for p in parameters:
            if p.ndim > 1 or self.decay_on == "all":
                p.data = p.data * (1 - rates.get(p, optimizer.lr) * self.weight_decay)

    @property
    def peak(self) -> float:
        return self.lr or RATES[self.optimizer]

    def share(self, step: int, progress: float) -> float:
        """The share of the peak rate, when `progress` of the budget is spent."""
        warmup = round(self.warmup)
        if 0 < self.warmup < 1:  # the steps so far tell how many there will be
            warmup = round(self.warmup * (step - 1) / progress) if progress else 100
        if self.schedule == "trapezoid":
            return optim.trapezoid(step, warmup, progress)
        if self.schedule == "inverse-sqrt":
            return optim.inverse_sqrt(step, warmup)
        return optim.halving(progress) if self.schedule == "halving" else 1


def groups(optimizer: object) -> list[dict[str, Any]]:
    """The parameters with their rates. A user's own optimiser may have only `.lr`."""
    return optimizer.param_groups if isinstance(optimizer, optim.Optimizer) else []
