"""How Numba compiles the package's kernels.

Numba's disk cache notices an edit only in a kernel's own file, so a kernel calls only
kernels of the same file.
"""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, run without the GIL, and keep the machine code on disk."""
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return numba.njit(function, **_OPTIONS)


def subkernel(function: Function) -> Function:
    """Compile a step that only kernels call, and that allocates no array.

    It needs no Python wrapper and no reference counts, which saves time both when it
    compiles and on each call.
    """
    return numba.njit(function, no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS)


@intrinsic
def advance(typing: Any, position: Any, step: Any, condition: Any) -> Any:
    """``position + step if condition else position``, for a binary search within a kernel.

    LLVM turns that into a branch, which a search guesses wrongly half the time, unless it is told so.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, length, chosen = arguments
        moved = builder.add(start, context.cast(builder, length, step, position))
        choice = builder.select(chosen, moved, start)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return position(position, step, numba.boolean), generate


class _CompileNotice(event.Listener):
    """Explains, once, the pause of a first run."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.given = True
            logging.getLogger(__package__).info(
                "Compiling for this machine, which happens once for each kind of work."
            )

    def on_end(self, ended: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _CompileNotice())


class _Interrupt(event.Listener):
    def on_start(self, started: Any) -> None:
        raise KeyboardInterrupt

    def on_end(self, ended: Any) -> None:
        """Nothing to stop."""


def compiling_stopped() -> AbstractContextManager[object]:
    """Within this, any thread that compiles gives up at its next pass. Ctrl-C reaches only the main one."""
    return event.install_listener("numba:run_pass", _Interrupt())
