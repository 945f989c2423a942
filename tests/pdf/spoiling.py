"""Ways to spoil a JSON document, for property tests."""

import copy
import os

from hypothesis import settings
from hypothesis import strategies as st

quickly = settings(max_examples=int(os.environ.get("DQ_FUZZ_EXAMPLES", 30)))
scalars = st.sampled_from([None, True, -1, 0, 1, 2, 10**12, 0.5, float("inf"), "", "a", "a/0/b"])
junk = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"a": inner})
)


def spoiled(data, document):
    """With one value, at any depth, replaced or removed."""
    document = copy.deepcopy(document)
    places, waiting = [], [document]
    while waiting:
        if isinstance(part := waiting.pop(), dict | list):
            keys = list(part) if isinstance(part, dict) else range(len(part))
            places += [(part, key) for key in keys]
            waiting += [part[key] for key in keys]
    part, key = places[data.draw(st.integers(0, len(places) - 1))]
    if data.draw(st.booleans()):
        part[key] = data.draw(junk)
    else:
        del part[key]
    return document
