from phasetrack import Phase, Successor


def ring(order, label=None):
    """Phases that follow each other in this order, listed by id as a map lists them."""
    following = dict(zip(order, [*order[1:], order[0]], strict=True))
    return [
        Phase(id=k, values=[10.0 * k], duration=2.0, successors=[Successor(following[k], 1.0)], label=label)
        for k in sorted(order)
    ]
