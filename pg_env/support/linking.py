"""LLVM's code of each kernel, and when it is linked and optimized.

Numba links and optimizes every function together with all that it calls, and makes machine code of it, so a
kernel is compiled once for each of its callers' callers. Here an inner kernel stays a piece of bitcode, and
only the kernel that Python calls is linked, optimized and assembled.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import parse_bitcode
from numba.core.codegen import JITCodeLibrary

from pg_env.support.lowering import OUR_SYMBOLS


class _Library(JITCodeLibrary):
    """The code of the kernel that is named `symbol`.

    Attributes:
        bitcodes: By symbol, the code of each inner kernel that it reaches and has not linked in.
    """

    symbol: str

    def __init__(self, codegen: Any) -> None:
        super().__init__(codegen, "kernel")
        self.bitcodes: dict[str, bytes] = {}

    def add_linking_library(self, library: Any) -> None:
        if isinstance(library, Unassembled):
            self.bitcodes |= library.bitcodes
            self._dynamic_globals += library._dynamic_globals
        else:
            super().add_linking_library(library)

    def _link_callees(self) -> None:
        for bitcode in self.bitcodes.values():
            self._final_module.link_in(parse_bitcode(bitcode))
        for symbol in self.bitcodes:
            self._final_module.get_function(symbol).linkage = "linkonce_odr"
        self.bitcodes = {}


class Unassembled(_Library):
    """An inner kernel. Once it is finished, its own code is among its `bitcodes`."""

    @classmethod
    def of(cls, codegen: Any, bitcodes: dict[str, bytes]) -> "Unassembled":
        """Return a finished library."""
        library = cls(codegen)
        library.bitcodes = bitcodes
        library._finalized = True
        return library

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba's own helpers have symbols that mean something else in another process.
        for function in self._final_module.functions:
            if not function.is_declaration and not function.name.startswith(OUR_SYMBOLS):
                function.linkage = "internal"
        self._finalize_dynamic_globals()
        self.bitcodes[self.symbol] = self._final_module.as_bitcode()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Numba hands each finished function a pointer to its Python objects, which no kernel uses.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class Optimized(Unassembled):
    """An inner kernel with a promise about its arguments, which reaches only the callees that it inlines."""

    def _optimize_final_module(self) -> None:
        self._link_callees()
        JITCodeLibrary._optimize_final_module(self)


class WholeProgram(_Library):
    """A kernel that Python calls."""

    def __init__(self, codegen: Any) -> None:
        super().__init__(codegen)
        self.enable_object_caching()

    def _optimize_final_module(self) -> None:
        self._link_callees()
        # LLVM may drop the unused arguments and statuses of a function that nothing outside can call.
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._optimize_final_module()
