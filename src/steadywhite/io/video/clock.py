"""Make the times of an MPEG stream run on where they jump, as between recordings that were joined."""

from dataclasses import dataclass
from typing import Any

from av import Packet

from steadywhite.io.video.library import stream_of

# In ticks of 90 kHz. A longer gap is a jump, and a shorter step back is a glitch.
_LONGEST_GAP, _GLITCH = 900_000, 9_000
# More bytes than the padding after a stream's last packet.
_PADDING = 1 << 20


@dataclass
class _Track:
    offset: int
    last: int
    step: int = 0


class Clock:
    """The first track to jump sets an offset. The others take the same when they follow, and stay in step."""

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._offset, self._end, self._bytes_read = 0, 0, 0
        # For each video stream, the places in the file of its first packet and its last.
        self._extents: dict[int, tuple[int, int]] = {}

    def goes_on_elsewhere(self, video: int, file_size: int) -> bool:
        """Whether a joined recording has streams of its own, which are either not read or not the video."""
        last = self._extents.get(video, (0, file_size))[1]
        follows = any(first > last for first, _ in self._extents.values())
        return follows or file_size - self._bytes_read > _PADDING

    def mend(self, packet: "Packet[Any]") -> bool:
        """Shift the packet's times. False if it overlaps those before it, and is to be left out."""
        kind, track = stream_of(packet).type, self._tracks.get(packet.stream_index)
        if packet.pos is not None:
            # Other streams and padding lie between the pieces of a packet.
            self._bytes_read = max(self._bytes_read, packet.pos + 2 * packet.size)
            if kind == "video":
                first, _ = self._extents.get(packet.stream_index, (packet.pos, 0))
                self._extents[packet.stream_index] = first, packet.pos
        if packet.dts is None:
            if track and packet.pts is not None:
                packet.pts += track.offset
            return True
        time, shown = packet.dts, packet.dts if packet.pts is None else packet.pts
        if track is None:
            track = self._tracks[packet.stream_index] = _Track(self._offset, time + self._offset - 1)
        elif kind not in ("video", "audio"):
            track.offset = self._offset
        elif not self._runs_on(track, time + track.offset, _GLITCH):
            overlap = _GLITCH if kind == "video" else _LONGEST_GAP
            if track.offset == self._offset or not self._runs_on(track, time + self._offset, overlap):
                self._offset = self._end - shown
            track.offset = self._offset
        packet.dts, packet.pts = (
            time + track.offset,
            packet.pts if packet.pts is None else shown + track.offset,
        )
        if kind != "video" and time + track.offset <= track.last:
            return False
        track.step, track.last = time + track.offset - track.last, time + track.offset
        if kind in ("video", "audio"):
            # A stream need not state how long its frames last.
            self._end = max(self._end, shown + track.offset + (packet.duration or track.step))
        return True

    def _runs_on(self, track: _Track, time: int, overlap: int) -> bool:
        return track.last - overlap < time < self._end + _LONGEST_GAP
