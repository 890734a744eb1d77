import tinyattn as ta


def lstm_cell(x, h, c, W, U, b):
    i, f, g, o = ta.split(x @ W.T + h @ U.T + b, 4, axis=1)
    new_c = ta.sigmoid(f) * c + ta.sigmoid(i) * ta.tanh(g)
    return ta.sigmoid(o) * ta.tanh(new_c), new_c


WRONG = [
    ("old memory is not used", "ta.sigmoid(f) * c + ", ""),
    ("upside down", "ta.sigmoid(f)", "ta.sigmoid(-f)"),
    ("order i, f, o, g", "i, f, g, o =", "i, f, o, g ="),
    ("never negative", "ta.tanh(g)", "ta.sigmoid(g)"),
    ("shows the old memory", "ta.tanh(new_c)", "ta.tanh(c)"),
    ("cuts the graph", "* c +", "* c.data +"),
]
BORROWED = """
from tinyattn.nn.cells import lstm_step as step
def lstm_cell(x, h, c, W, U, b):
    return step(x @ W.T, h, c, U, b)
"""
