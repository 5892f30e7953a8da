"""A lock for work that is done once and cached."""

import os
from threading import Lock


def fork_safe_lock() -> Lock:
    """A fork waits for it, so that no child inherits it held. Make it once, as it is never freed."""
    lock = Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
