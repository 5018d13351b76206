"""Finds the files behind a path: standard input, folders, archives and compression."""

import bz2
import errno
import gzip
import io
import lzma
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from byway.errors import InvalidInput

MAX_WRAPPINGS = 3
# A file may unpack to this many times its size, or to ANY_BYTES.
MAX_EXPANSION = 200
ANY_BYTES = 32 << 20

_WRAPPER_SUFFIXES = {".gz", ".bz2", ".xz", ".zst"}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


@dataclass(frozen=True)
class File:
    """`open` gives the uncompressed bytes from the start, any number of times.

    `most_bytes` is what it may expand to, and `beside` finds the file that differs only in its suffix.
    """

    name: str
    open: Callable[[], Any]
    most_bytes: int = ANY_BYTES
    path: Path | None = None
    beside: Callable[[str], File | None] = lambda _: None

    @property
    def plain_name(self) -> PurePosixPath:
        """The last part of the name, in lower case and without the compression's suffix."""
        name = PurePosixPath(PurePosixPath(self.name.lower()).name)
        return name.with_suffix("") if name.suffix in _WRAPPER_SUFFIXES else name

    def head(self, size: int = 512) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        with self.open() as stream, io.TextIOWrapper(stream, encoding) as text:
            yield text

    def on_disk(self, scratch: Path) -> Path:
        """A path to the same bytes, for formats that seek."""
        if self.path:
            return self.path
        with self.open() as stream:
            return _spool(stream, scratch)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the ways in which a file's bytes can be wrong into messages."""
    try:
        yield
    except UnicodeError as error:
        raise InvalidInput(
            f"{name} is not {getattr(error, 'encoding', 'readable').upper()} text. Save it as UTF-8, or name "
            "its encoding, such as --encoding utf-16, --encoding cp1252 or --encoding shift_jis."
        ) from error
    except FileNotFoundError as error:
        raise InvalidInput(f"There is no file or folder {name}. Check the path.") from error
    except _DAMAGE as error:
        refuse_if_full(error)
        raise InvalidInput(
            f"{name} cannot be read: {getattr(error, 'strerror', None) or error}. "
            "Check that it is whole and that you may read it."
        ) from error


def refuse_if_full(error: Exception) -> None:
    """Reading writes only to the temporary folder, so a lack of room is no fault of the input."""
    if any(cause in str(error) for cause in _NO_ROOM):
        raise InvalidInput(
            f"The temporary folder {tempfile.gettempdir()} is full, and the records wait there until all are "
            "checked. Free some space, or set TMPDIR to a folder that has more. Nothing was stored."
        ) from error


def expands_too_far(name: str) -> InvalidInput:
    return InvalidInput(
        f"{name} expands to over {MAX_EXPANSION} times its size, which could fill the memory or the disk. "
        "If you trust it, unpack it or save it as CSV, and import that."
    )


def find_files(path: Path, scratch: Path, archives: ExitStack, wanted: Callable[[File], bool]) -> list[File]:
    """The files at `path`, where "-" is standard input. Members of a folder or archive must be `wanted`."""

    def unwrap(file: File, depth: int) -> list[File]:
        with reading(file.name):
            if depth > MAX_WRAPPINGS:
                raise InvalidInput(
                    f"{file.name} is packed over {MAX_WRAPPINGS} levels deep. Unpack it first."
                )
            head = file.head()
            for magic, decompress in _DECOMPRESSORS.items():
                if head.startswith(magic):
                    opener = partial(_decompressed, file, decompress)
                    return unwrap(File(file.name, opener, file.most_bytes), depth + 1)
            members = _members(file, head, scratch, archives)
            return [file] if members is None else among(members, depth + 1)

    def among(members: dict[str, File], depth: int) -> list[File]:
        visible = [file for inner, file in sorted(members.items()) if not _hidden(inner) and wanted(file)]
        return [found for file in visible for found in unwrap(file, depth)]

    with reading(str(path)):
        if str(path) == "-":
            return unwrap(_local("standard input", _spool(sys.stdin.buffer, scratch)), 0)
        if path.is_dir():
            inside = (inner for inner in path.rglob("*") if inner.is_file())
            return among(
                {inner.relative_to(path).as_posix(): _local(str(inner), inner) for inner in inside}, 0
            )
        if path.is_file():
            return unwrap(_local(str(path), path), 0)
        with path.open("rb") as pipe:
            return unwrap(_local(str(path), _spool(pipe, scratch)), 0)


def _members(file: File, head: bytes, scratch: Path, archives: ExitStack) -> dict[str, File] | None:
    """An archive's members by their names inside it, or None if the file is no archive."""
    entries: list[tuple[str, int, Callable[[], Any]]]
    workbook = False
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        zipped = archives.enter_context(zipfile.ZipFile(file.on_disk(scratch)))
        workbook = bool(
            {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"} & set(zipped.namelist())
        )
        if any(member.flag_bits & 1 for member in zipped.infolist()):
            raise InvalidInput(f"{file.name} needs a password. Unpack it first.")
        files = (each for each in zipped.infolist() if not each.filename.endswith("/"))
        entries = [(each.filename, each.file_size, partial(zipped.open, each)) for each in files]
    elif head[257:262] == b"ustar":
        tar = archives.enter_context(tarfile.TarFile(file.on_disk(scratch)))
        entries = [(each.name, each.size, partial(tar.extractfile, each)) for each in tar if each.isfile()]
    else:
        return None
    if (total := sum(size for _, size, _ in entries)) > file.most_bytes:
        raise expands_too_far(file.name)
    members: dict[str, File] = {}

    def beside(name: str, suffix: str) -> File | None:
        stem = name.rpartition(".")[0]
        return members.get(stem + suffix) or members.get(stem + suffix.upper())

    for name, size, opener in entries:
        share = file.most_bytes * size // max(total, 1)
        members[name] = File(f"{file.name}/{name}", opener, share, beside=partial(beside, name))
    return None if workbook else members


class _Limited(io.RawIOBase):
    """The bytes of a stream, until there are more than its file may expand to."""

    def __init__(self, stream: io.BufferedIOBase, file: File) -> None:
        self._stream, self._name, self._left = stream, file.name, file.most_bytes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._left -= count
        if self._left < 0:
            raise expands_too_far(self._name)
        return count


@contextmanager
def _decompressed(file: File, decompress: Callable[[IO[bytes]], Any]) -> Iterator[IO[bytes]]:
    with file.open() as raw, decompress(raw) as stream:
        yield io.BufferedReader(_Limited(stream, file))


@contextmanager
def _zstd(raw: IO[bytes]) -> Iterator[Any]:
    from compression import zstd

    try:
        with zstd.open(raw) as stream:
            yield stream
    except zstd.ZstdError as error:
        raise OSError(str(error)) from error


_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": _zstd,
}


def _local(name: str, path: Path) -> File:
    def beside(suffix: str) -> File | None:
        others = (path.with_suffix(spelling) for spelling in (suffix, suffix.upper()))
        return next((_local(str(other), other) for other in others if other.is_file()), None)

    most_bytes = max(ANY_BYTES, MAX_EXPANSION * path.stat().st_size)
    return File(name, partial(path.open, "rb"), most_bytes, path, beside)


def _hidden(inner: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(inner).parts)


def _spool(stream: IO[bytes], scratch: Path) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
        shutil.copyfileobj(stream, copy)
    return Path(copy.name)
