"""Putting off Ctrl-C until a point at which it is safe to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def signals_held(*numbers: int) -> Iterator[threading.Event]:
    """The first of these signals only sets the event, and the caller acts on it. The next acts as usual."""
    arrived = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield arrived
        return
    usual = {number: signal.getsignal(number) for number in numbers}

    def put_back() -> None:
        for number, handler in usual.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def note(number: int, frame: object) -> None:
        arrived.set()
        put_back()

    for number in numbers:
        signal.signal(number, note)
    try:
        yield arrived
    finally:
        put_back()


class _Compiling(threading.local):
    pressed: threading.Event | None = None


_compiling = _Compiling()


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """For the compiler, whose callbacks from LLVM and whose finalisers would swallow a KeyboardInterrupt."""
    if _compiling.pressed is not None:
        yield
        return
    with signals_held(signal.SIGINT) as pressed:
        _compiling.pressed = pressed
        try:
            yield
        finally:
            deliver_ctrl_c(last=True)


def deliver_ctrl_c(last: bool = False) -> None:
    """Passes on a deferred Ctrl-C, if there is one. Call it where an exception does no harm."""
    pressed = _compiling.pressed
    if last:
        _compiling.pressed = None
    if pressed is not None and pressed.is_set():
        pressed.clear()
        signal.raise_signal(signal.SIGINT)
