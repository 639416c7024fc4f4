"""Worker processes that leave Ctrl-C to their parent, and do not outlive it."""

import os
import signal
import threading
import time
from typing import Any

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# loky would take the memory of importing torch for a leak, and start the worker again.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


def worker_pool(count: int) -> Any:
    # Unlike the standard library's, these processes do not run the user's script again, and can be killed.
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        count, env=_ONE_THREAD | _NO_RESTARTS, initializer=_follow, initargs=(os.getpid(),)
    )


def _follow(parent: int) -> None:
    def watch(first_seen: int) -> None:
        while os.getppid() == first_seen:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher may stand between the two.
    threading.Thread(
        target=watch, args=(parent if os.name == "posix" else os.getppid(),), daemon=True
    ).start()
