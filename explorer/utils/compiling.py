"""How the hot loops are compiled: when first needed, and once for all processes.

Importing this does not import numba, which the `predict` command does without.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import numpy as np

BEFORE_COMPILING: ContextVar[Callable[[], None]] = ContextVar("compiling", default=lambda: None)
"""Called before a kernel is compiled or read from the cache, so that a wait can be explained."""

_IS_UNCOMPILED = ContextVar("is_uncompiled", default=False)
_PATIENCE_SECONDS = 120

# Inner kernels with their options. Numba is told of them before it next compiles.
_unregistered: list[tuple[Callable, dict[str, Any]]] = []


def kernel(
    *, inner: bool = False, interpretable: bool = False, **options: Any
) -> Callable[[Callable], Any]:
    """`numba.njit` with these options, without the GIL, and cached on disk where that is possible.

    An `inner` kernel is called by other kernels only. It gets no wrapper for Python, which would
    take as long to compile as the kernel itself, and is cached as a part of its callers.

    An `interpretable` kernel runs as plain Python within `uncompiled()`. It is for Python to call,
    and imports numba only when it is called elsewhere.
    """
    options |= {"nogil": True, "no_cfunc_wrapper": True}

    def decorate(function: Callable) -> Any:
        if inner:
            _unregistered.append((function, options))
            return function
        if not interpretable:
            return _compiled(function, options)
        compiled = cache(partial(_compiled, function, options))

        @wraps(function)
        def either(*arguments: Any) -> Any:
            return function(*arguments) if _IS_UNCOMPILED.get() else compiled()(*arguments)

        return either

    return decorate


@contextmanager
def uncompiled() -> Iterator[None]:
    """For a process with very few rows to predict: each takes 5 ms, and starting numba 400."""
    token = _IS_UNCOMPILED.set(True)
    try:
        yield
    finally:
        _IS_UNCOMPILED.reset(token)


def kernel_input(array: np.ndarray) -> np.ndarray:
    """As contiguous, writable floats: a kernel would be compiled anew for any other kind."""
    return np.require(array, float, ["C", "W"])


def cpu_features() -> str:
    """Those that numba compiles for, which are a part of its cache's key."""
    from numba import config
    from numba.core.codegen import get_host_cpu_features

    asked_for = vars(config)["CPU_FEATURES"]
    return get_host_cpu_features() if asked_for is None else asked_for


def cache_folder() -> Path | None:
    """Where numba would keep a kernel of this file; None if no folder is writable."""
    folder = kernel()(lambda: None).stats.cache_path
    return Path(folder) if folder else None


def _compiled(function: Callable, options: dict[str, Any]) -> Any:
    from numba import njit

    try:
        compiled = njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder that it can write to
        _warn_uncached()
        compiled = njit(**options)(function)
    compiled.compile = partial(_compile_in_turn, compiled, compiled.compile)
    return compiled


def _compile_in_turn(compiled: Any, compile_: Callable[[Any], Any], signature: Any) -> Any:
    """Wait for a process that is compiling the same kernel, and so find its work in the cache."""
    from filelock import FileLock
    from numba.core.compiler_lock import global_compiler_lock
    from numba.extending import register_jitable

    BEFORE_COMPILING.get()()
    # Numba's lock comes first, as it does when one kernel's compiling needs another.
    with global_compiler_lock, ExitStack() as turn:
        while _unregistered:
            function, options = _unregistered.pop()
            register_jitable(**options)(function)
        if folder := compiled.stats.cache_path:
            lock = FileLock(Path(folder, f"{compiled.__name__}.lock"), _PATIENCE_SECONDS)
            with suppress(OSError, NotImplementedError):  # without it, work is only repeated
                turn.enter_context(lock)
        return compile_(signature)


@cache
def _warn_uncached() -> None:
    warnings.warn(
        "No cache folder is writable, so the solvers are compiled again in every process. Set "
        "NUMBA_CACHE_DIR to a folder that you can write to.",
        RuntimeWarning,
        stacklevel=1,
    )
