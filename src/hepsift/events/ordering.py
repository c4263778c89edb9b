"""Sorting the objects of many events at once."""

import numpy as np

from hepsift.runtime.arrays import Array


def falling(event: Array, size: Array) -> Array | None:
    """The stable order by rising event and falling `size`, or None if the rows are in it.

    `size` is float64 and not negative, so its bits sort as it does. The event, the leading bits of
    the size and the row are packed into one word, because NumPy sorts plain words many times
    faster than it finds an order. The few events that need the other bits are then put right.

    >>> falling(np.array([1, 0, 0]), np.array([5.0, 2.0, 3.0])).tolist()
    [2, 1, 0]
    """
    if not (event[1:] < event[:-1]).any() and not len(_rises(event, size)):
        return None
    row_bits, event_bits = len(event).bit_length(), int(event.max()).bit_length() + 1
    keys = ~size.view(np.uint64) << 1 >> event_bits + row_bits << row_bits
    keys |= event.astype(np.uint64) << 64 - event_bits
    keys |= np.arange(len(event), dtype=np.uint64)
    keys.sort()
    order = (keys & (1 << row_bits) - 1).view(np.int64)
    event = keys >> 64 - event_bits
    if len(rises := _rises(event, size.take(order))):
        wrong = np.zeros(int(event[-1]) + 1, bool)
        wrong[event[rises]] = True
        places = np.flatnonzero(wrong[event])
        order[places] = order[places][np.lexsort((-size[order[places]], event[places]))]
    return np.asarray(order)


def _rises(event: Array, size: Array) -> Array:
    return np.flatnonzero((size[1:] > size[:-1]) & (event[1:] == event[:-1]))
