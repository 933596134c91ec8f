"""Keep Python's cycle collector out of the way of work that makes very many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_SWEEPS = 10**6


@contextmanager
def rarely_collected() -> Iterator[None]:
    """At its usual pace the collector goes over them again and again, and takes half the time."""
    usual, *older = gc.get_threshold()
    if not 0 < usual < OBJECTS_BETWEEN_SWEEPS:  # seen to already, perhaps by another thread
        yield
        return
    gc.set_threshold(OBJECTS_BETWEEN_SWEEPS, *older)
    try:
        yield
    finally:
        gc.set_threshold(usual, *older)
