"""Write a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from survquery.errors import InputError


def write_atomically(
    path: str | os.PathLike[str], data: bytes | str, *, overwrite: bool = True, private: bool = False
) -> None:
    """Write bytes, or text as UTF-8. The options are those of :func:`atomic_path`."""
    content = data.encode() if isinstance(data, str) else data
    stream = Path(path)
    if stream.is_char_device() or stream.is_fifo():
        stream.write_bytes(content)  # /dev/stdout and the like must not be replaced.
        return
    with atomic_path(path, overwrite=overwrite, private=private) as draft:
        draft.write_bytes(content)


@contextmanager
def atomic_path(
    path: str | os.PathLike[str], *, overwrite: bool = True, private: bool = False
) -> Iterator[Path]:
    """Give an empty file beside ``path`` to write to, which becomes ``path`` if the block succeeds.

    Parameters
    ----------
    overwrite : bool
        If false, an existing file is refused, even one that appears during the block.
    private : bool
        Only the owner may read the file. Otherwise a replaced file keeps its permissions.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"{path}: the folder {Path(path).parent} does not exist. Create it first.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    if target.exists() and not overwrite:
        raise _exists(path)
    draft = target.with_name(f".{target.stem[:40]}.{secrets.token_hex(4)}.part{target.suffix}")
    try:
        draft.touch(0o600 if private or target.exists() else 0o666, exist_ok=False)
        yield draft
        _sync(draft, os.O_RDWR)
        if not overwrite:
            _claim(draft, target, path)
        else:
            if target.exists() and not private:
                shutil.copymode(target, draft)
            draft.replace(target)
        with suppress(OSError):  # Windows and some network drives can't sync a folder.
            _sync(target.parent, os.O_RDONLY)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)  # The user has never heard of the draft.
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _claim(draft: Path, target: Path, shown: object) -> None:
    """Publish the draft only if the name is free."""
    try:
        try:
            target.hardlink_to(draft)
        except OSError:
            target.touch(exist_ok=False)  # FAT and many network drives have no hard links.
            draft.replace(target)
    except FileExistsError:
        raise _exists(shown) from None


def _exists(path: object) -> InputError:
    return InputError(f"{path} already exists, and is left as it is. Choose another name, or move it.")


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
