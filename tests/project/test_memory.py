"""Recycled memory is never handed out while anything can still read it."""

import numpy as np

from pg_env.support.memory import recycled, release

SHAPE = (300, 1000)


def test_a_kept_view_keeps_its_memory_and_a_dropped_one_frees_it():
    release()  # Other tests leave free pieces of this size.
    view = recycled(SHAPE, np.uint8)[5:, ::2]
    address = view.ctypes.data - 5 * SHAPE[1]
    others = [recycled(SHAPE, np.uint8) for _ in range(8)]
    assert not any(np.may_share_memory(view, other) for other in others)
    del view
    assert recycled(SHAPE, np.uint8).ctypes.data == address


def test_a_larger_array_gets_room_enough():
    for rows in (270, 400, 500, 270):
        array = recycled((rows, 1000), np.uint8)
        array[:] = 1
        assert array.sum() == rows * 1000
        del array
