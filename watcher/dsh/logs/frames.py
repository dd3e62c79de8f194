"""Turns the bytes of a log into lines, in bounded memory.

Only whole frames whose checksum holds are used (in a plain log, whole lines). After a crash DSH cuts a
torn tail off and writes other bytes there, so the end of the last whole frame is the one safe place to stop.
"""

import contextlib
import sys
import threading
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import chain, islice
from typing import BinaryIO

import zstandard

from watcher.dsh.logs import faults
from watcher.dsh.logs.faults import Fault

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError, get_frame_size
else:
    from backports.zstd import ZstdError, get_frame_size

_MAGIC = b"\x28\xb5\x2f\xfd"
_READ_BYTES = 128 << 10
_PIECE_BYTES = 64 << 10  # small enough to stay in the processor's cache, and for malloc to reuse
_HELD_PIECES = 128  # what inflates to more is decoded twice: once to check it, once to use it

_per_thread = threading.local()


class Lines:
    """The lines between two offsets. Once they are used up, `offset` is where to go on next time."""

    def __init__(self, file: BinaryIO, offset: int, size: int, *, compressed: bool) -> None:
        self.offset = offset
        self.skipped: Fault | None = None  # something before `offset` was left out
        self.stopped: Fault | None = None  # what lies at `offset` cannot be passed
        self._file, self._size, self._compressed = file, size, compressed

    def __iter__(self) -> Iterator[bytes]:
        return chain.from_iterable(self._split(self._decoded() if self._compressed else self._plain()))

    def _split(self, pieces: Iterator[bytes]) -> Iterator[list[bytes]]:
        begun: list[bytes] = []
        length = 0
        for piece in pieces:
            lines = BytesIO(piece).readlines()
            rest = b"" if piece.endswith(b"\n") else lines.pop()
            if lines and length:
                if length + len(lines[0]) > faults.MAX_LINE_BYTES:
                    self.skipped = Fault.HUGE_LINE
                    del lines[0]
                else:
                    lines[0] = b"".join([*begun, lines[0]])
                begun, length = [], 0
            length += len(rest)
            if rest and length <= faults.MAX_LINE_BYTES:
                begun.append(rest)
            yield lines
        if length > faults.MAX_LINE_BYTES:
            self.skipped = Fault.HUGE_LINE

    def _plain(self) -> Iterator[bytes]:
        position = self._file.seek(self.offset)
        while piece := self._file.read(min(_PIECE_BYTES, self._size - position)):
            if whole := piece.rfind(b"\n") + 1:
                self.offset = position + whole
            position += len(piece)
            yield piece

    def _decoded(self) -> Iterator[bytes]:
        while not self.stopped and (frames := self._whole_frames()):
            try:
                pieces = list(islice(_inflate(frames), _HELD_PIECES))
            except zstandard.ZstdError:
                pieces = None
            if pieces is not None and len(pieces) < _HELD_PIECES:
                self.offset += len(frames)
                yield from pieces
            else:
                del pieces
                yield from self._one_by_one(frames)

    def _one_by_one(self, frames: memoryview) -> Iterator[bytes]:
        while frames:
            frame = frames[: get_frame_size(frames)]
            try:
                is_huge = _inflates_without_end(frame)
            except zstandard.ZstdError:
                self.stopped = Fault.CORRUPT_FRAME
                return
            if is_huge:
                self.skipped = Fault.HUGE_FRAME
            else:
                yield from _inflate(frame)
            self.offset += len(frame)
            frames = frames[len(frame) :]

    def _whole_frames(self) -> memoryview | None:
        """The next few frames, or None if not even one is whole."""
        wanted, left = _READ_BYTES, self._size - self.offset
        while True:
            self._file.seek(self.offset)
            data = self._file.read(min(wanted, left))
            if length := _whole_length(memoryview(data)):
                return memoryview(data)[:length]
            if not _may_be_torn(data):
                self.stopped = Fault.CORRUPT_FRAME
            elif len(data) >= faults.MAX_FRAME_BYTES:
                self.stopped = Fault.HUGE_FRAME
            if self.stopped or len(data) < wanted:
                return None
            wanted *= 2
            del data


def _whole_length(data: memoryview) -> int:
    length, size = 0, len(data)
    try:
        while length < size:
            length += get_frame_size(data[length:])
    except ZstdError:
        pass
    return length


def _may_be_torn(data: bytes) -> bool:
    """Whether this could be the start of a frame. One that another frame follows was never just torn."""
    if not _MAGIC.startswith(data[:4]):
        return False
    start = 0
    while (start := data.find(_MAGIC, start + 1)) > 0:
        rest = memoryview(data)[start:]
        with contextlib.suppress(ZstdError, zstandard.ZstdError):  # those four bytes may be chance
            if next(_inflate(rest[: get_frame_size(rest)]), None):
                return False
    return True


def _inflates_without_end(frame: memoryview) -> bool:
    room = max(faults.MAX_LINE_BYTES, faults.MAX_INFLATION * len(frame))
    return next(islice(_inflate(frame), room // _PIECE_BYTES + 1, None), None) is not None


def _inflate(frames: memoryview) -> Iterator[bytes]:
    # A decompressor is costly to make, and decodes one stream at a time.
    if not hasattr(_per_thread, "decompressor"):
        _per_thread.decompressor = zstandard.ZstdDecompressor()
    reader = _per_thread.decompressor.stream_reader(frames, read_across_frames=True)
    return iter(partial(reader.read, _PIECE_BYTES), b"")
