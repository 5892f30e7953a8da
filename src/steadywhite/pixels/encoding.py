"""From stored values to linear light and back."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from steadywhite._kernels.compile import inlined, read_only
from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import LINEAR, Curve
from steadywhite.pixels.curve_tables import interpolated, line_table

TABLE_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16))
KERNEL_TYPES = (*TABLE_TYPES, np.dtype(np.float32))
_NO_TABLE = read_only(np.empty(0, np.float32))
# NumPy's temporaries stay in the cache when it works on this many values at a time.
_CHUNK = 50_000


class Decoder(NamedTuple):
    """What `decode_row` needs: a table, or else the black level and scale of linear data."""

    table: Array
    black: np.float32
    scale: np.float32


@dataclass(frozen=True)
class Encoding:
    """A curve between two levels. Without a white level, 1 above black is linear 1 and nothing clips."""

    curve: Curve
    black: float
    white: float | None

    @property
    def span(self) -> float:
        return 1.0 if self.white is None else self.white - self.black

    def decode(self, stored: Array) -> Floats:
        """uint8, uint16 and float32 are decoded from tables, to float32."""
        if stored.dtype in TABLE_TYPES:
            return np.asarray(decoding_table(self, stored.dtype).take(stored))
        if stored.dtype != np.float32:
            return self.curve.decode((stored - self.black) / self.span)
        scaled = (stored - np.float32(self.black)) * np.float32(1 / self.span)
        return scaled if self.curve == LINEAR else interpolated(line_table(self.curve, encodes=False), scaled)

    def encode(self, light: Floats) -> Floats:
        return self.curve.encode(light) * self.span + self.black

    def for_kernels(self, rows: Array) -> tuple[Array, Decoder]:
        """Rows of uint8, uint16 or linear float32, and the decoder with which `decode_row` reads them."""
        if self.curve == LINEAR:
            return rows, Decoder(_NO_TABLE, np.float32(self.black), np.float32(1 / self.span))
        return rows, Decoder(decoding_table(self, rows.dtype), np.float32(0), np.float32(1))


LINEAR_LIGHT = Encoding(LINEAR, 0.0, None)


def row_chunks(start: int, stop: int, row_length: int) -> list[slice]:
    step = max(1, _CHUNK // row_length)
    return [slice(first, min(first + step, stop)) for first in range(start, stop, step)]


@lru_cache(maxsize=32)
def decoding_table(encoding: Encoding, dtype: np.dtype[np.unsignedinteger]) -> Array:
    """The linear light of every code; negative below the black level."""
    return read_only(encoding.decode(np.arange(np.iinfo(dtype).max + 1.0)).astype(np.float32))


@inlined
def decode_row(row: Array, decoder: Decoder, out: Array) -> None:
    """Linear light for estimation: what is negative or not finite becomes 0."""
    table, black, scale = decoder
    zero = np.float32(0)
    if table.size:
        for i in range(row.size):
            out[i] = table[np.uint32(row[i])]
        if table[0] < 0:
            for i in range(row.size):
                out[i] = out[i] if out[i] > zero else zero
    else:
        for i in range(row.size):
            light = (np.float32(row[i]) - black) * scale
            finite = row.itemsize < 4 or light < np.float32(np.inf)
            out[i] = light if (light > zero) & finite else zero
