"""Deflate strips of rows on every core."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from isal import isal_zlib as zlib

from steadywhite._kernels.bands import thread_count

Piece = TypeVar("Piece")

# On photos, ISA-L's level 1 packs about as tightly as zlib's level 3, in an eighth of the time.
_LEVEL = 1
_STRIP_BYTES = 1 << 20


def deflated(plain: bytes) -> bytes:
    return zlib.compress(plain, _LEVEL)


def strip_height(row_bytes: int) -> int:
    return max(1, _STRIP_BYTES // row_bytes)


def map_strips(work: Callable[[int, int], Piece], height: int, row_bytes: int) -> Iterator[Piece]:
    """`work(start, stop)` for each strip in order, a few strips at a time."""
    step, threads = strip_height(row_bytes), thread_count()
    starts = range(0, height, step)
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(starts), 8 * threads):
            yield from pool.map(
                lambda start: work(start, min(start + step, height)), starts[first : first + 8 * threads]
            )


def deflated_stream(content: Callable[[int, int], bytes], height: int, row_bytes: int) -> Iterator[bytes]:
    """The pieces of one zlib stream that holds `content(start, stop)` of every strip."""

    def deflate(start: int, stop: int) -> tuple[bytes, bytes]:
        plain, compressor = content(start, stop), zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS)
        return plain, compressor.compress(plain) + compressor.flush(
            zlib.Z_FINISH if stop == height else zlib.Z_SYNC_FLUSH
        )

    checksum, header = 1, b"\x78\x5e"
    for plain, packed in map_strips(deflate, height, row_bytes):
        checksum = zlib.adler32(plain, checksum)
        yield header + packed
        header = b""
    yield checksum.to_bytes(4)
