# exercise: general-score
def general_score(queries, memory, W):
    outer = queries[:, :, None, :, None] * memory[:, None, :, None, :]
    return (outer * W).sum(axis=-1).sum(axis=-1)
