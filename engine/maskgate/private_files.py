"""Files that hold keys or policy: written whole or not at all, and readable by their owner alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_IS_POSIX = os.name == "posix"


def create_private(path: Path, content: bytes) -> None:
    """Write the file unless it exists. When processes race, the first wins."""
    with _draft(path, content) as draft, suppress(FileExistsError):
        os.link(draft, path)  # unlike a rename, this never replaces a file


def replace_private(path: Path, content: bytes) -> None:
    path = path.resolve()
    with _draft(path, content) as draft:
        if _IS_POSIX and path.exists():
            os.chown(draft, path.stat().st_uid, -1)  # a command run by root must not lock the service out
        draft.replace(path)


@contextmanager
def _draft(path: Path, content: bytes) -> Iterator[Path]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.stem}-")  # mode 600
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
    if _IS_POSIX:
        _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
