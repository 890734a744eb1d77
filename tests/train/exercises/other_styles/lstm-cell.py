# exercise: lstm-cell
import tinyattn as ta


def lstm_cell(x, h, c, W, U, b):
    z = ta.concatenate([W, U], axis=1) @ ta.concatenate([x, h], axis=1).T + b[:, None]
    i, f, g, o = (part.T for part in z.reshape(4, -1, len(x)))
    i, f, o = ((1 + ta.tanh(gate / 2)) / 2 for gate in (i, f, o))
    c = f * c + i * ta.tanh(g)
    return [o * ta.tanh(c), c]
