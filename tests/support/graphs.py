"""The answer of a kernel whose lanes each take their own way through a graph of blocks."""


def walk(blocks, x):
    """Each block is a factor, a term and its targets. `x` also says how many are visited."""
    at = 0
    for _ in range(x % 13 + 1):
        factor, term, targets = blocks[at]
        x = (x * factor + term) % 2**32
        at = targets[(x >> 3) % len(targets)]
    return x
