from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing

MISTAKES = {
    "Write / (2 * h). Without the brackets, it multiplies by h.": (
        "/ (2 * h)",
        "/ 2 * h",
    ),
    "The two points are 2h apart, and not h.": ("(2 * h)", "h"),
    "This looks to one side only.": ("f(x - step)) / (2 * h)", "f(x)) / h"),
    "The given h is not used.": (
        "    gradient = np.zeros",
        "    h = 1e-6\n    gradient = np.zeros",
    ),
    "All the elements are moved at once.": ("step[i] = h", "step += h"),
    "The differences are averaged. Take the largest.": (".max())", ".mean())"),
    "A difference may be negative. Take its absolute value.": ("np.abs(", "("),
}
agrees = Comparing("gradcheck", MISTAKES)


def cubes(x):
    """the sum of the cubes of x"""
    return float((x**3).sum())


def mixed(x):
    """the square of the sum of x, times its last element"""
    return float(x.sum() ** 2 * x[-1, -1])


@marks(3)
def one_axis(work, random, N=3):
    """numerical_gradient looks h to each side."""
    agrees(work, "numerical_gradient", f=cubes, x=random.array(N), h=0.5)
    agrees(work, "numerical_gradient", f=cubes, x=random.array(N), h=1e-5)


@marks(3)
def any_shape(work, random, N=2, M=3):
    """It moves one element at a time, and leaves x as it was."""
    agrees(work, "numerical_gradient", f=mixed, x=random.array(N, M), h=0.25)


def cube(x):
    """x ** 3"""
    return x**3


def wrong(x):
    """2 x, with the wrong rule dx = -x² dy"""
    return type(x)(2 * x.data, (x, lambda dy: -dy * x.data**2))


@marks(2)
def right_rule(work, random, N=2, M=3):
    """For a right rule, gradient_error is only that of the finite differences."""
    agrees(work, "gradient_error", f=cube, x=random.array(N, M))
    agrees(work, "gradient_error", f=cube, x=random.array(N, M), h=0.5)


@marks(2)
def wrong_rule(work, random, N=3):
    """For a wrong rule, it is the largest difference."""
    agrees(work, "gradient_error", f=wrong, x=random.array(N + 1))
