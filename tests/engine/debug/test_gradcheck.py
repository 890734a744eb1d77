"""The check itself: it catches planted bugs, names them, and does not cry wolf."""

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor, nn, noise
from tinyattn.gradcheck import gradient_error
from tinyattn.mode import mode


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape)


def planted(forward, rule):
    """An op named `bug`, with `rule(dy, y, x)`."""

    def bug(x):
        return ta.record(forward(x.data), (x, lambda dy, y: rule(dy, y, x)))

    return bug


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def last_write_wins(dy, y, x):
    dx = np.zeros(x.shape)
    dx[[0, 0, 1]] += dy.data
    return Tensor(dx)


BUGS = {
    "sign": planted(np.cos, lambda dy, y, x: dy * ta.sin(x)),
    "factor": planted(np.square, lambda dy, y, x: dy * x),
    "off by 0.01%": planted(np.exp, lambda dy, y, x: dy * y * 1.0001),
    "x for y": planted(np.tanh, lambda dy, y, x: dy * (1 - x * x)),
    "dy forgotten": planted(np.exp, lambda dy, y, x: y),
    "zeroed softmax": planted(softmax, lambda dy, y, x: dy * 0),
    "diagonal softmax": planted(softmax, lambda dy, y, x: dy * y * (1 - y)),
    "not transposed": planted(np.transpose, lambda dy, y, x: dy),
    "repeated index": planted(lambda x: x[[0, 0, 1]], last_write_wins),
    "relu lets all by": planted(lambda x: x.clip(0), lambda dy, y, x: dy),
    "no gradient": planted(np.exp, lambda dy, y, x: None),
    "NaN": planted(np.exp, lambda dy, y, x: dy * np.nan),
    "infinity": planted(np.exp, lambda dy, y, x: dy * np.inf),
}
DOUBLED = planted(np.sin, lambda dy, y, x: 2 * dy * ta.cos(x))
BLAMED = ("WRONG", "the rule of `bug` is wrong")


def verdicts(f, *inputs, **settings):
    return [
        (row.verdict, row.note) for row in ta.gradcheck(f, *inputs, **settings).rows
    ]


@pytest.mark.parametrize("name", BUGS)
@pytest.mark.parametrize("seed", range(3))
def test_a_bug_is_caught_and_named_alone_or_among_sound_ops(name, seed):
    def buried(x):
        h = ta.tanh(x @ normal(3, 3))
        return ta.softmax(BUGS[name](h) + h) * x

    assert verdicts(BUGS[name], normal(3, 3), seed=seed) == [BLAMED]
    assert verdicts(buried, normal(3, 3), seed=seed) == [BLAMED]


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_a_bug_is_caught_at_any_scale_of_input_or_output(scale):
    assert verdicts(lambda x: scale * DOUBLED(x), normal(3)) == [BLAMED]
    assert verdicts(BUGS["factor"], scale * normal(3) + 1) == [BLAMED]


def test_one_wrong_element_of_a_large_tensor_is_caught():
    wrong = np.arange(10_000) == 4321
    bug = planted(np.sin, lambda dy, y, x: dy * ta.cos(x) * ~wrong)
    assert verdicts(bug, normal(10_000)) == [BLAMED]


def test_a_large_tensor_costs_no_more_runs_than_a_small_one():
    sizes = []
    for n in (8, 8000):
        ta.gradcheck(lambda x: sizes.append(x.size) or ta.tanh(x), normal(n))
    assert sizes.count(8) == sizes.count(8000)


def test_two_bugs_are_both_named():
    def other(x):
        return ta.record(x.data * 2, (x, lambda dy, y: 3 * dy))

    ((_, note),) = verdicts(lambda x: other(DOUBLED(x)), normal(3))
    assert note == "the rule of `other` is wrong; the rule of `bug` is wrong"


def test_only_the_rows_behind_a_bug_fail():
    def f(first, second, x):
        return second(DOUBLED(first(x)))

    report = ta.gradcheck(f, nn.Linear(2, 2), nn.Linear(2, 2), normal(3, 2))
    assert not report
    assert [row.name for row in report.rows if row] == ["1.weight", "1.bias"]
    assert "FAILED: 2 of 5" in str(report)
    assert str(report).isascii()


RIGHT_ONCE = {
    "detached": planted(np.exp, lambda dy, y, x: dy * y.detach()),
    "raw slope": planted(np.sin, lambda dy, y, x: dy * np.cos(x.data)),
    "all raw": planted(np.sin, lambda dy, y, x: Tensor(dy.data * np.cos(x.data))),
    "raw dy": planted(np.sin, lambda dy, y, x: ta.cos(x) * dy.data),
    "linear": planted(lambda x: 2 * x, lambda dy, y, x: Tensor(2 * dy.data)),
    "wrong op in the rule": planted(
        lambda x: -np.cos(x), lambda dy, y, x: dy * DOUBLED(x)
    ),
}


@pytest.mark.parametrize("name", RIGHT_ONCE)
@pytest.mark.parametrize(
    "around", [lambda y, x: y, lambda y, x: ta.where(x > 0, y * x, -1e9)]
)
def test_a_rule_that_is_right_only_to_first_order_fails_the_second(name, around):
    def f(x):
        return around(RIGHT_ONCE[name](x), x)

    report = ta.gradcheck(f, np.array([0.3, -1, 2]), order=2)
    rows = [(row.name, row.verdict) for row in report.rows]
    assert rows == [("input 0", "ok"), ("input 0, 2nd order", "WRONG")]
    assert ("`bug`" if "wrong" in name else "raw arrays") in report.rows[1].note


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x,
        lambda x: 0 * x,
        lambda x: (x.sum(), x > 0, Tensor([1.0])),
        lambda x: ta.relu(x) ** 2,
        lambda x: ta.log_softmax(x, mask=np.array([[True, False, True]])),
        lambda x: ta.softmax(x + np.array([0, -1e9, -np.inf])),
        lambda x: nn.Dropout(0.5)(ta.tanh(x)),
        lambda x: 1e-12 * ta.exp(x),
        nn.GRUCell(3, 2),
        nn.LayerNorm(3),
    ],
)
def test_sound_second_derivatives_pass(f):
    report = ta.gradcheck(f, normal(2, 3), order=2, directions=2)
    assert report
    assert report.rows[-1].name.endswith("2nd order")


def test_tensors_inside_a_nest_are_checked():
    report = ta.gradcheck(
        lambda s: s[0] + DOUBLED(s[1]["c"]), [normal(2), {"c": normal(2)}]
    )
    assert [(row.name, row.verdict) for row in report.rows] == [
        ("input 0.0", "ok"),
        ("input 0.1", "WRONG"),
    ]


@pytest.mark.parametrize("cut", [lambda b: 1, Tensor.detach, lambda b: b.numpy()])
def test_an_input_that_no_gradient_reaches_is_cut_off(cut):
    rows = verdicts(lambda a, b: a * cut(b), normal(2), normal(2))
    assert [verdict for verdict, _ in rows] == ["ok", "CUT OFF"]
    assert not ta.gradcheck(lambda x: x.detach(), normal(2))


def test_a_detached_path_is_told_from_a_wrong_rule():
    note = "an input of `multiply` depends on it but is detached"
    assert verdicts(lambda x: x * ta.exp(x.detach()), normal(3)) == [("WRONG", note)]


@pytest.mark.parametrize(
    "f",
    [
        ta.relu,
        lambda x: abs(x + ta.relu(x)),
        lambda x: x[[1, 1, 0]].max() + ta.relu(-x),
        lambda x: x + (x > 0),
    ],
)
def test_a_kink_is_called_a_kink(f):
    assert verdicts(f, np.array([-1.0, 0, 2])) == [("kink", "holds just beside it")]


@pytest.mark.parametrize("factor", [1.001, 2, 1000])
def test_a_kink_neither_excuses_a_bug_beside_it_nor_takes_the_blame(factor):
    bug = planted(np.sin, lambda dy, y, x: factor * dy * ta.cos(x))
    assert verdicts(lambda x: ta.relu(x) + bug(x), np.array([0.0, 1])) == [BLAMED]


def test_a_corner_that_a_step_happens_to_cross_is_not_blamed():
    corners = np.arange(1000, 2000) * 1e-6  # one is near any second point

    def f(x):
        return ta.relu(x - corners), 100 * DOUBLED(x)

    assert verdicts(f, np.zeros(1)) == [BLAMED]


def test_a_nan_gradient_is_no_kink():
    assert not ta.gradcheck(lambda x: ta.sqrt(x * x), np.array([0.0, 1]))


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (ta.tanh, normal(3).astype("float32")),
        (ta.tanh, np.array(0.5)),
        (lambda x: ta.sin(10_000 * x), normal(3)),
        (ta.log, np.array([1e-4, 1])),
        (ta.log, np.array([1e12])),
        (ta.relu, np.array([3e-7, -3e-7])),
        (ta.softmax, np.array([1, -np.inf, 2, -1e9])),
        (lambda x: nn.Dropout(0.5)(x), normal(50)),
    ],
)
def test_a_sound_gradient_is_ok_however_awkward_the_point(f, x):
    assert verdicts(f, x) == [("ok", "")]


def test_dropout_does_not_hide_a_bug():
    assert verdicts(lambda x: nn.Dropout(0.5)(DOUBLED(x)), normal(50)) == [BLAMED]


def test_a_gradient_that_is_truly_zero_passes():
    x = normal(2, 3, 4)
    report = ta.gradcheck(nn.MultiHeadAttention(4, 2), x, x, x)
    assert report
    assert [row.name for row in report.rows if row.verdict != "ok"] == ["key.bias"]


def test_what_rounding_hides_is_checked_op_by_op_or_does_not_pass():
    for constant in (1e7, 1e12):
        found = verdicts(lambda x, c: x + c, normal(3), constant)
        assert found == [("ok", "the rules hold op by op")]
    report = ta.gradcheck(lambda x: x + 1e30, normal(3))
    assert not report
    assert "UNMEASURABLE: rounding hides what `add` does" in str(report)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: ta.softmax(x).sum() + 1,
        lambda x: ta.softmax(normal(3) + x.sum()),
        lambda x: ta.relu(-abs(x)) + 5,
        lambda x: ta.where(False, x, -1e9),
        lambda x: ta.where(False, x, -np.inf),
        lambda x: ta.tanh(x + 100),
        lambda x: (x - x.detach()) ** 3,
        lambda x: x - x.max().detach() - ta.log(ta.exp(x - x.max().detach()).sum()),
    ],
)
def test_a_flat_function_or_a_harmless_detach_passes(f):
    assert ta.gradcheck(f, normal(3))


@pytest.mark.parametrize("constant", [1e6, 1e9, 1e12, 1e30])
def test_a_huge_constant_hides_no_detached_path_and_no_later_bug(constant):
    assert not ta.gradcheck(lambda x: x * x.detach() + constant, normal(3))
    assert not ta.gradcheck(lambda x: DOUBLED(x + constant), normal(3))
    for rule in (lambda dy, y, x: 0 * dy, lambda dy, y, x: 1.01 * dy):
        bug = planted(lambda x: x + constant, rule)
        assert not ta.gradcheck(bug, normal(3))
        assert not ta.gradcheck(lambda x, bug: (x, bug(x)), normal(3), bug)


@pytest.mark.parametrize(
    ("f", "note"),
    [
        (
            lambda x: ta.exp(x.astype("f")),
            "`astype` leaves float64, which the check needs",
        ),
        (lambda x: ta.tanh(ta.log(x - 9)), "`log` gives NaN within the step"),
    ],
)
def test_what_cannot_be_measured_is_not_blamed_on_a_rule(f, note):
    assert verdicts(f, normal(3)) == [("WRONG", note)]


def test_a_check_that_could_measure_nothing_is_refused():
    random = np.random.default_rng(0)
    with pytest.raises(ValueError, match="two results"):
        ta.gradcheck(lambda x: x * random.random(), normal(2))
    with pytest.raises(ValueError, match="Nothing to check"):
        ta.gradcheck(ta.tanh, np.arange(3))
    with pytest.raises(ValueError, match="Nothing to check"):
        ta.gradcheck(lambda x: x.sum().item(), normal(2))
    for nothing in ({"step": 0}, {"directions": 0}):
        with pytest.raises(ValueError, match="above 0"):
            ta.gradcheck(DOUBLED, normal(2), **nothing)


@pytest.mark.parametrize("fails_at", [1, 5, None])
def test_everything_is_left_as_it_was_found(fails_at):
    layer, x, runs = nn.Linear(2, 2), Tensor([[1.0, 2.0]]), []
    pending = layer(x).sum()
    arrays = [t.data for t in (x, *layer.parameters())]
    stream = noise.generator().bit_generator.state

    def f(layer, x):
        runs.append(1)
        if len(runs) == fails_at:
            raise KeyboardInterrupt
        return nn.Dropout(0.1)(layer(x))

    with ta.no_grad():
        if fails_at:
            with pytest.raises(KeyboardInterrupt):
                ta.gradcheck(f, layer, x)
        else:
            assert ta.gradcheck(f, layer, x)
        assert (mode.grad, mode.watcher, mode.noise) == (False, None, None)
    for t, array in zip((x, *layer.parameters()), arrays, strict=True):
        assert t.data is array
        assert t.grad is None
    assert not x.requires_grad
    assert noise.generator().bit_generator.state == stream
    pending.backward()


@pytest.mark.parametrize("name", ["sign", "off by 0.01%", "zeroed softmax"])
def test_the_textbooks_core_alone_tells_a_wrong_rule_from_a_right_one(name):
    assert gradient_error(BUGS[name], normal(2, 3)) > 1e-5
    assert gradient_error(lambda x: ta.softmax(x) * x, normal(2, 3)) < 1e-8
