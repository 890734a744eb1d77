# exercise: beam-step
def beam_step(totals, log_p, ended, width):
    found = []
    for k, total in enumerate(totals):
        row = [0.0] if ended[k] else log_p[k]
        found += [(total + p, k, v) for v, p in enumerate(row)]
    scores, prefixes, tokens = zip(*sorted(found)[::-1][:width], strict=True)
    return [list(prefixes), list(tokens), list(scores)]
