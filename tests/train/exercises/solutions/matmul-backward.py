def matmul_backward(a, b, dy):
    da, db = dy @ b.mT, a.mT @ dy
    if db.ndim > b.ndim:
        db = db.sum(axis=0)
    return da, db


WRONG = [
    ("Rows and columns", ".mT", ""),
    ("reverses all the axes", ".mT", ".T"),
    ("only one b", "db.sum(axis=0)", "db"),
    ("averaged over the batch", ".sum(", ".mean("),
    ("changed places", "return da, db", "return db, da"),
]
BORROWED = """
import tinyattn as ta
def matmul_backward(a, b, dy):
    a, b = ta.Tensor(a, True), ta.Tensor(b, True)
    return [dx.numpy() for dx in ta.grad(a @ b, [a, b], dy)]
"""
