"""The llama.cpp runtime of this process: its threads, its locks and the models that it has loaded."""

import atexit
import ctypes
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any
from weakref import WeakSet

import llama_cpp
import psutil

from jb.config import ModelSettings
from jb.errors import JbError

MAX_CACHED_MODELS = 6


class _LlamaWithoutExtraBuffers(llama_cpp.Llama):
    """Keeps the weights out of llama.cpp's AMX and repacking buffers. `Llama` has no parameter for that."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "model_params":
            value.use_extra_bufts = False
        super().__setattr__(name, value)


class LlamaRuntime:
    """Owns the state that llama.cpp shares across a process. `get_runtime` returns the one instance."""

    def __init__(self) -> None:
        # A Llama is not thread-safe, and two of them would compete for the same cores.
        self.inference_lock = threading.RLock()
        self._load_lock = threading.RLock()
        self._models: OrderedDict[Hashable, Any] = OrderedDict()
        self._open_handles: WeakSet[llama_cpp.Llama] = WeakSet()
        self._discard_log = llama_cpp.llama_log_callback(lambda level, text, data: None)
        llama_cpp.llama_log_set(self._discard_log, ctypes.c_void_p())  # `verbose=False` still prints warnings
        atexit.register(self._close_handles)

    def get_or_load[T](self, key: Hashable, load: Callable[[], T]) -> T:
        """Return the model cached under `key`, or call `load`. The least recently used model is evicted."""
        with self._load_lock:
            if key not in self._models:
                self._models[key] = load()
            self._models.move_to_end(key)
            if len(self._models) > MAX_CACHED_MODELS:
                self._models.popitem(last=False)
            return self._models[key]

    def open_gguf(self, path: Path, settings: ModelSettings, **options: Any) -> llama_cpp.Llama:
        """Load `path`. `options` are passed to `llama_cpp.Llama`."""
        thread_count = settings.threads or count_physical_cores()
        llama_class = _LlamaWithoutExtraBuffers if uses_amx() else llama_cpp.Llama
        try:
            llama = llama_class(
                str(path),
                n_threads=thread_count,
                n_threads_batch=thread_count,
                n_gpu_layers=settings.gpu_layers,
                verbose=False,
                **options,
            )
        except ValueError as error:
            raise JbError(
                f"llama.cpp cannot load {path} ({error}). Check that it is a complete GGUF file and that it fits in "
                "memory; lower `context` or `gpu_layers` in jb.toml to use less."
            ) from None
        self._open_handles.add(llama)
        return llama

    def _close_handles(self) -> None:
        """A Llama that is finalized during interpreter shutdown prints a traceback."""
        if self.inference_lock.acquire(timeout=1):
            for llama in self._open_handles:
                llama.close()


def uses_amx() -> bool:
    """Return whether llama.cpp's CPU backend has Intel AMX kernels.

    Some compilers, including GCC 12, drop their tile configuration, and the first decode then raises SIGILL.
    """
    llama_cpp.llama_backend_init()
    return b"AMX_INT8 = 1" in llama_cpp.llama_print_system_info()


def count_physical_cores() -> int:
    """Count the physical cores that this process may use."""
    logical_count = os.process_cpu_count() or 1
    return min(logical_count, psutil.cpu_count(logical=False) or logical_count)


_RUNTIME = LlamaRuntime()


def get_runtime() -> LlamaRuntime:
    return _RUNTIME
