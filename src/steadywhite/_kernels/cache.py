"""Numba's disk cache, made quick to start and safe for several processes.

This builds on Numba's internals, which is why the package sets an upper bound on Numba's version.
"""

import hashlib
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler and SciPy: 0.3 s that only compiling needs.
        rtsys.initialize(context)
        self._open(signature, context.codegen())
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        self._open(signature, compiled.codegen)
        # The last part holds the Python globals of each function called, which compiled code never reads.
        # Loading it would import the compiler after all.
        *payload, _ = self._impl.reduce(compiled)
        # A full disk only means compiling again next time.
        with suppress(OSError):
            self._impl.locator.ensure_cache_path()
            self._cache_file.save(self._index_key(signature, compiled.codegen), (*payload, ()))

    def _open(self, signature: Any, codegen: Any) -> None:
        # With one index for all signatures, two processes that compile at once can swap their code.
        digest = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:12]
        name, stamp = f"{self._impl.filename_base}.{digest}", self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)
