"""Blocking calls with a timeout and cancellation."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from jb.errors import RunStoppedError

POLL_SECONDS = 0.05
STOPPED_BY_USER = "Stopped by the user."


def call_with_timeout[T](
    function: Callable[[], T], seconds: float = float("inf"), stop: threading.Event | None = None
) -> T:
    """Return the result of `function`, which runs in a daemon thread that is abandoned on timeout or cancellation.

    Args:
        function: The blocking call.
        seconds: The timeout, after which `TimeoutError` is raised.
        stop: Raises `RunStoppedError` when set.
    """
    future: Future[T] = Future()

    def run_function() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run_function, daemon=True).start()
    deadline = time.monotonic() + seconds
    while not wait([future], timeout=POLL_SECONDS).done:
        if stop and stop.is_set():
            raise RunStoppedError(STOPPED_BY_USER)
        if time.monotonic() > deadline:
            raise TimeoutError(f"no answer within {seconds:g} s")
    return future.result()
