"""The check that keeps a command's output off anything of worth."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from driver_monitor.errors import InputError


def check_output(flag: str, path: Path, replaceable: Sequence[str]) -> None:
    """Refuse a path that cannot be written, or that holds a file with none of these endings."""
    with naming(flag, path):
        real = Path(os.path.realpath(path))
        if path.is_file() and path.stat().st_size and real.suffix.lower() not in replaceable:
            if not replaceable:
                raise InputError(f"{flag} {path} exists, and may be a recording: remove it first")
            link = f", {real}" if path.is_symlink() else ""
            raise InputError(
                f"{flag} {path} would overwrite another kind of file{link}: "
                f"name a {replaceable[0]} file"
            )
        if not path.exists():
            real.touch(exist_ok=False)
            real.unlink()
        elif not path.is_fifo():  # Its reader would take the close for the end.
            path.open("ab").close()


@contextmanager
def naming(flag: str, path: Path) -> Iterator[None]:
    """Turn a failure to write into an error that names the file and its option."""
    try:
        yield
    except BrokenPipeError:  # The reader has seen enough, which click takes quietly.
        raise
    except OSError as error:
        raise InputError(
            f"cannot write {path} ({error.strerror}): choose another {flag}"
        ) from error
