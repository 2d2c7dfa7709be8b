"""Copies of an example's operands in their plainest layouts, which can tell whether they were
written.

Comparing bytes would miss a write of equal values. So a copy is a private mapping of a file that
holds the values. A page of it follows changes to the file until it is first written, and never
afterwards. To test a page, change one byte of the file and see whether the copy changes too.
"""

import ctypes
import mmap
import os

from .._core import Layout, memory_at, row_major
from .call import Slot

LIBC = ctypes.CDLL(None)
LIBC.mmap.restype = ctypes.c_ssize_t


def map_file(file: int, size: int, flags: int) -> int:
    """The mapping is never removed, because the function may keep a view of it. Python's own mmap
    would hold a descriptor open for each one."""
    access = mmap.PROT_READ | mmap.PROT_WRITE
    address: int = LIBC.mmap(None, ctypes.c_size_t(size), access, flags, file, ctypes.c_long(0))
    if address == -1:
        raise MemoryError("there is no room for a copy of an operand")
    return address


class Copy:
    def __init__(self, slot: Slot, values: bytes) -> None:
        assert slot.adapter
        self.slot, self.adapter, self.values = slot, slot.adapter, values
        strides = row_major(slot.dtype, slot.shape)
        layout = slot.plainest or Layout(0, len(values), slot.dtype, slot.shape, strides)
        size, room = layout.storage_bytes, layout.storage_bytes + 16
        file = LIBC.memfd_create(b"operand", 1)  # not every build of Python has it in `os`
        os.ftruncate(file, room)
        shared, private = (map_file(file, room, how) for how in (mmap.MAP_SHARED, mmap.MAP_PRIVATE))
        os.close(file)
        self.file, self.memory = memory_at(shared, size), memory_at(private, size)
        layout._replace(storage=shared).scatter(values)
        self.layout = layout = layout._replace(storage=private)
        self.make = self.adapter.viewer(layout, slot.native)
        self.view = None if self.adapter.after_call else self.adapter.checked(self.make(), layout)

    def was_written(self) -> bool:
        written = self.adapter.write_count(self.view) > 0
        for at in range(0, len(self.file), mmap.PAGESIZE):
            was, self.file[at] = self.file[at], self.memory[at] ^ 1
            written |= self.memory[at] != self.file[at]
            self.file[at] = was
        return written
