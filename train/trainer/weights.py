"""The model that training starts with: built, partly frozen, and given its weights."""

from fnmatch import fnmatchcase
from typing import Any, TypeAlias, TypeVar

import numpy as np

from tinyattn import nn, noise
from tinyattn.models import Translator
from tinyattn.models.blocks import Positions
from tinyattn.nn.module import contents
from tinyattn.nn.scores import Location

from ..console import listing, say
from ..data import MAX_TOKENS
from ..errors import InputError
from .plan import Plan
from .settings import Build, construct, settings_of

Arrays: TypeAlias = dict[str, np.ndarray]
M = TypeVar("M", bound=Translator)

MOST_PARAMETERS = 10**9
EARLIER_ROWS = 64, 128  # of the tables of positions in runs of formats 1 and 2


def new_model(
    build: Build, vocab_size: int, plan: Plan, saved: Arrays | None = None
) -> Translator:
    """Its weights depend on the seed alone. It is ready to load the `saved` ones."""
    refuse_huge(build, plan.settings)
    with noise.seeded(plan.seed):
        model: Translator = construct(build, vocab_size, **plan.settings)
    for name, part in contents(model):
        if isinstance(part, Positions) and part.kind == "learned":
            fit_table(part.table.weight, f"{name}.table.weight", saved)
        elif isinstance(part, Location):
            fit_table(part.W.weight, f"{name}.W.weight", saved)
    return prepared(model, plan)


def fit_table(table: nn.Parameter, name: str, saved: Arrays | None) -> None:
    """Each place of the longest sentence gets a row. A saved table keeps its length."""
    rows = np.arange(max(len(table), MAX_TOKENS + 1))
    if saved and name in saved and len(saved[name]) in EARLIER_ROWS:
        rows = rows[: len(saved[name])]
    table.data = table.data[np.minimum(rows, len(table) - 1)]


def prepared(model: M, plan: Plan) -> M:
    """With its adapters, and with what must not learn frozen."""
    if plan.recipe and plan.recipe.lora:
        with noise.seeded(plan.seed, 0, 0, 2):
            add_adapters(model, plan.recipe.lora)
    freeze(model, plan.recipe.freeze if plan.recipe else "")
    return model


def add_adapters(model: Translator, rank: int) -> None:
    """LoRA on every linear layer; on the output layer only if there is no other."""
    model.requires_grad_(False)
    places: list[tuple[Any, Any]] = []  # where each layer is kept, and under which key
    for _, part in contents(model):
        owner = vars(part) if isinstance(part, nn.Module) else part
        if isinstance(owner, dict | list):
            items = owner.items() if isinstance(owner, dict) else enumerate(owner)
            places += [(owner, key) for key, x in items if type(x) is nn.Linear]
    inner = [(owner, key) for owner, key in places if owner[key] is not model.output]
    layers = {owner[key] for owner, key in inner or places}
    if not layers or rank > max(min(layer.weight.shape) for layer in layers):
        raise InputError(f"lora={rank} needs linear layers that are at least so wide.")
    adapters: dict[nn.Linear, nn.LoRA] = {}  # a shared layer stays shared
    for owner, key in inner or places:
        owner[key] = adapters.setdefault(owner[key], nn.LoRA(owner[key], rank))


def adapters_of(model: nn.Module) -> Arrays:
    return {k: p.numpy() for k, p in model.named_parameters() if ".lora_" in k}


def laid_out(weight: np.ndarray, dtype: Any, by_columns: bool = True) -> np.ndarray:
    """The same numbers. BLAS multiplies a few rows by a matrix up to twice as fast if
    that is stored column by column, and search does little else."""
    if weight.ndim != 2 or not by_columns or weight.flags.f_contiguous:
        return np.asarray(weight, dtype, order="F" if by_columns else "C")
    result = np.empty(weight.shape, dtype, order="F")
    for row in range(0, len(weight), 256):  # in strips, which stay in the cache
        result[row : row + 256] = weight[row : row + 256]
    return result


def ready_for_search(model: M) -> M:
    for p in model.parameters():
        if p.device == "cpu":
            p.data = laid_out(p.data, p.dtype)
    return model.eval()


def refuse_huge(build: Build, settings: dict[str, Any]) -> None:
    """Refuse a model that would fill the memory. The count is a rough estimate."""
    known = settings_of(build)
    sizes = {k: n for k, n in settings.items() if k in known and not known[k].is_free}
    width, layers = sizes.get("width", 1), sizes.get("layers", 1)
    layers = max(layers, sizes.get("decoder_layers", 1))
    inner = sizes.get("hidden", width)
    layer = inner * (3 * inner + width + sizes.get("ffn", 0)) + 50_000  # Python's share
    if layers * layer > MOST_PARAMETERS:
        raise InputError(
            f"The model is larger than the limit of {MOST_PARAMETERS:,} parameters. "
            "Lower its layers, width, hidden or ffn."
        )


def freeze(model: nn.Module, patterns: str) -> None:
    """A pattern is a name, its beginning up to a dot, or either with wildcards."""
    named = dict(model.named_parameters())
    for pattern in patterns.replace(",", " ").split():
        whole, inside = pattern, f"{pattern.rstrip('.')}.*"
        found = [n for n in named if fnmatchcase(n, whole) or fnmatchcase(n, inside)]
        if not found:
            starts = dict.fromkeys(name.split(".")[0] for name in named)
            raise InputError(
                f"freeze={pattern} matches no parameter. Their names begin with "
                f"{', '.join(starts)}; a tied output layer is named embedding."
            )
        for name in found:
            named[name].requires_grad = False


def count_parameters(model: nn.Module) -> int:
    """The numbers that training learns."""
    return sum(p.size for p in model.parameters() if p.requires_grad)


def stored(model: nn.Module) -> Arrays:
    """The weights as a run's files hold them: a tied one once, by its first name."""
    repeated = dict(contents(model, repeats=True)).keys() - dict(contents(model)).keys()
    return {name: w for name, w in model.state_dict().items() if name not in repeated}


def load_what_fits(model: nn.Module, weights: Arrays) -> None:
    """Start a subclass from its parent's weights, and say what was left out."""
    state = stored(model)
    fits = {
        k: w for k, w in weights.items() if k in state and w.shape == state[k].shape
    }
    if not fits:
        raise InputError("--init: none of that run's weights fit this model.")
    model.load_state_dict(state | fits)
    if new := [name for name in state if name not in fits]:
        say(f"--init has no weights that fit {listing(new)}, so they start afresh.")
    if unused := [name for name in weights if name not in fits]:
        say(f"--init left out {listing(unused)}, which do not fit this model.")
