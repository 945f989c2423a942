"""The odds of a pair before it is compared, and how many partners a record can have."""

import numpy as np
from dqmill.match.competition import probabilities
from dqmill.match.learn.blocks import Space

# However many are matched, a record may still be among this share that are not.
ALWAYS_UNMATCHED = 0.03
# A pair convinces within a bit of this quantile of the matches, and with at least these bits.
WEAK_MATCHES, FEWEST_BITS = 0.2, 2
# The share of a table's matches that are second partners, for it to repeat often, or at all.
OFTEN_SHARED, EVER_SHARED = 0.2, 0.01
# One table repeats if it does so this many times as often as the other. A long list holds
# lookalikes of everything, so against one `LOPSIDED` times as short it needs more.
MORE_SHARED, MORE_SHARED_IF_LOPSIDED, LOPSIDED = 2, 5, 3
# The share of names without a partner that seem to have one, as Flowering Orchards may.
LOOKALIKES = 0.03
# With this share of them beyond what decoys find, no match is believed, and with that, all are.
BEYOND_DECOYS = (0.2, 0.4)
# A long list that names things several times does so in other words, which look less alike.
ALIAS_BITS = 1


def prior_bits(space: Space, links: str, matches: float) -> float:
    """The odds of a pair before it is compared, given that both records are free to pair up."""
    left, right = space.left, space.right
    if right is None or links == "many-to-many":
        return float(np.log2(matches / max(space.pairs - matches, 1)))

    def unmatched(records: int) -> float:
        return max(records - matches, ALWAYS_UNMATCHED * records, 1)

    free_left = left if links == "one-to-many" else unmatched(left)
    free_right = right if links == "many-to-one" else unmatched(right)
    return float(np.log2(matches / max(free_left * free_right, (min(left, right) / 10) ** 2)))


def title_bits(space: Space, links: str) -> float:
    """What it takes to single out a record's partner from the table that it picks from."""
    larger = max(space.left, space.right or 0)
    picked = {"one-to-many": space.left, "many-to-one": space.right}.get(links) or larger
    return float(min(np.log2(picked) + ALIAS_BITS, np.log2(larger)))


def beyond_lookalikes(space: Space, matches: float, beyond_decoys: float) -> float:
    """The matches between two lists of names, less those that any two such lists seem to have."""
    unmatched = max(min(space.left, space.right or 0) - matches, 0)
    believed = float(np.interp(beyond_decoys, BEYOND_DECOYS, (0, 1)))
    return max(believed * matches - LOOKALIKES * unmatched, 0.5)


def smaller_picks(space: Space) -> str:
    """Each record of the smaller table has at most one partner in the larger one."""
    return "many-to-one" if space.left < (space.right or 0) else "one-to-many"


def infer_links(
    space: Space,
    bits: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    counted: np.ndarray,
    by_title: bool,
) -> str:
    """See how often a record has a second partner that is as convincing as most matches are."""
    paired = counted & (probabilities(bits, first, second, "one-to-one") > 0.5)
    convincing = bits > max(
        np.quantile(bits[paired], WEAK_MATCHES) - 1 if paired.any() else 0, FEWEST_BITS
    )

    def shared(links: str, picked: np.ndarray) -> float:
        chances = probabilities(bits, first, second, links) * convincing
        total = np.maximum(np.bincount(picked, chances), 1)[picked]
        chances *= counted
        return float((chances * (1 - 1 / total)).sum() / (chances.sum() + 2))

    many_left, many_right = shared("many-to-one", second), shared("one-to-many", first)
    if min(many_left, many_right) > OFTEN_SHARED:
        return "many-to-many"
    if max(many_left, many_right) < EVER_SHARED:
        return "one-to-one"
    lopsided = not 1 / LOPSIDED < space.left / (space.right or 1) < LOPSIDED
    margin = MORE_SHARED_IF_LOPSIDED if lopsided else MORE_SHARED
    # Names of things have lookalikes enough to give a few of them a second partner.
    is_seldom = by_title and lopsided and max(many_left, many_right) < OFTEN_SHARED
    if is_seldom or max(many_left, many_right) < margin * min(many_left, many_right):
        return smaller_picks(space) if lopsided else "one-to-one"
    return "many-to-one" if many_left > many_right else "one-to-many"
