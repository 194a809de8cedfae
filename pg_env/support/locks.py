"""Keeping a folder to one process."""

import errno
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

_NO_FLOCK = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)  # Some NFS and Lustre mounts answer so.


def lock_folder(folder: Path, refusal: str, wait: float = 0) -> AbstractContextManager[Any]:
    """Make a folder, and keep other processes out until the returned context ends.

    If another holds it for more than `wait` seconds, this raises a ValueError that starts with `refusal`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # The library's own fallback deletes the file that it finds, and so lets a second process in.
        return _acquire(FileLock(folder / ".lock", fallback_to_soft=False), refusal, wait)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
    return _acquire(SoftFileLock(folder / ".lock.held"), refusal, wait)


def _acquire(lock: BaseFileLock, refusal: str, wait: float) -> AbstractContextManager[Any]:
    try:
        return lock.acquire(timeout=wait)
    except Timeout:
        if isinstance(lock, SoftFileLock):  # Such a lock outlives a process that is killed.
            refusal += f"; if that process has ended, delete the lock {lock.lock_file} and try again"
        raise ValueError(refusal) from None
