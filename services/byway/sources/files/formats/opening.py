"""Finds the files behind a path: standard input, folders, archives and compression."""

import bz2
import gzip
import io
import lzma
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

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_WRAPPER_SUFFIXES = {".gz", ".bz2", ".xz"}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


@dataclass(frozen=True)
class File:
    """`open` gives the uncompressed bytes from the start, any number of times."""

    name: str
    open: Callable[[], Any]
    path: Path | None = None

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
        raise InvalidInput(
            f"{name} cannot be read: {getattr(error, 'strerror', None) or error}. "
            "Check that it is whole and that you may read it."
        ) from error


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
                    return unwrap(File(file.name, partial(_decompressed, file, decompress)), depth + 1)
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
    openers: dict[str, Callable[[], Any]]
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        zipped = archives.enter_context(zipfile.ZipFile(file.on_disk(scratch)))
        if {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"} & set(zipped.namelist()):
            return None
        if any(member.flag_bits & 1 for member in zipped.infolist()):
            raise InvalidInput(f"{file.name} needs a password. Unpack it first.")
        openers = {name: partial(zipped.open, name) for name in zipped.namelist() if not name.endswith("/")}
    elif head[257:262] == b"ustar":
        tar = archives.enter_context(tarfile.TarFile(file.on_disk(scratch)))
        openers = {member.name: partial(tar.extractfile, member) for member in tar if member.isfile()}
    else:
        return None
    return {name: File(f"{file.name}/{name}", opener) for name, opener in openers.items()}


@contextmanager
def _decompressed(file: File, decompress: Callable[[IO[bytes]], Any]) -> Iterator[IO[bytes]]:
    with file.open() as raw, decompress(raw) as stream:
        yield stream


def _local(name: str, path: Path) -> File:
    return File(name, partial(path.open, "rb"), path)


def _hidden(inner: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(inner).parts)


def _spool(stream: IO[bytes], scratch: Path) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
        shutil.copyfileobj(stream, copy)
    return Path(copy.name)
