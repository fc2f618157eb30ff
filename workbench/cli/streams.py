"""Standard output and error that outlast their reader, so that `| head` changes no exit code."""

import errno
import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_OUTPUT = 1
_ERROR = 2


class _Outlet(io.FileIO):
    """After a write has failed, it drops all that it is given."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._was_terminal = self.isatty()
        self._has_failed = False

    def write(self, data: "ReadableBuffer", /) -> int:
        if not self._has_failed:
            try:
                return super().write(data)
            except OSError as error:
                self._has_failed = True
                # A result that is lost to a full disk must fail the command. A lost remark need not.
                if self.fileno() == _OUTPUT and not self._reader_has_gone(error):
                    raise
        return memoryview(data).nbytes

    def _reader_has_gone(self, error: OSError) -> bool:
        was_hung_up = self._was_terminal and error.errno == errno.EIO
        return was_hung_up or isinstance(error, ConnectionError)


def guard_standard_streams() -> None:
    sys.stdout = _guarded(sys.stdout, _OUTPUT, errors="replace")
    sys.stderr = _guarded(sys.stderr, _ERROR, errors="backslashreplace")


def _guarded(stream: TextIO | None, descriptor: int, errors: str) -> TextIO:
    if stream is None:
        # It was closed from the start, as by `>&-`, and the next file to be opened would take its number.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(_Outlet(descriptor)), encoding, errors, line_buffering=True)
