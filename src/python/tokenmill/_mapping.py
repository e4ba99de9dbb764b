"""Maps a file and keeps no descriptor.

Python's mmap holds one for as long as the mapping lives, before version 3.13. A dataset can have
more shards than a process has descriptors.
"""

import ctypes
import mmap
import os
from ctypes import c_int, c_int64, c_size_t, c_void_p

import numpy as np
from numpy.typing import NDArray

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = c_void_p
_libc.mmap.argtypes = (c_void_p, c_size_t, c_int, c_int, c_int, c_int64)
_libc.munmap.argtypes = (c_void_p, c_size_t)
_FAILED = c_void_p(-1).value


class _Pages:
    """The base of every array that looks into them, so they are unmapped after the last."""

    def __init__(self, address: int, size: int) -> None:
        self._unmap, self._extent = _libc.munmap, (address, size)
        self.__array_interface__ = {
            "version": 3,
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, True),  # Read-only.
        }

    def __del__(self) -> None:
        self._unmap(*self._extent)


def map_file(descriptor: int, size: int) -> NDArray[np.uint8]:
    address = _libc.mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, descriptor, 0)
    if address == _FAILED:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return np.asarray(_Pages(address, size))
