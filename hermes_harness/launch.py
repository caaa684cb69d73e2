"""Starts a command from a clone that is not installed.

This module is compiled on every run, so it must stay small.
"""

import gc
import os
import sys

from .base import folders

SYSTEM_PYTHON = "/usr/bin/python3"


def launch(module: str, function: str = "main") -> None:
    if not sys.flags.isolated and not _is_suitable_python() and os.access(SYSTEM_PYTHON, os.X_OK):
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, "-I", *sys.argv])
    # Omarchy reloads every plugin on any write in a plugin folder, so bytecode goes to the cache.
    cache = folders.cache(os.environ.get("XDG_CACHE_HOME"), os.path.expanduser("~"))
    if _has_room(cache):
        sys.pycache_prefix = f"{cache}/bytecode"
        sys.dont_write_bytecode = False
    # The script put the clone first on the path, where every later import would look in vain.
    del sys.path[0]
    # A poll makes little garbage, yet the collector's usual passes, and the one at exit, are a tenth of it.
    gc.set_threshold(50_000)
    main = getattr(__import__(module, fromlist=[function]), function)
    gc.freeze()
    sys.exit(main())


def _is_suitable_python() -> bool:
    from importlib.util import find_spec

    return sys.hexversion >= 0x030B0000 and find_spec("yaml") is not None


def _has_room(folder: str) -> bool:
    """Create the folder, and return whether it is writable and has room for bytecode.

    On a nearly full disk, older Pythons write cut-off bytecode and then fail to import it.
    """
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        disk = os.statvfs(folder)
    except OSError:
        return False
    return os.access(folder, os.W_OK) and disk.f_bavail * disk.f_frsize > 16 << 20
