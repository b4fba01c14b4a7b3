"""The zip around a model: its version, its checksums, and writing it in one step."""

import errno
import hashlib
import io
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pysurvstat import __version__
from pysurvstat.core import checks, limits
from pysurvstat.core.errors import FileError, LimitError, OptionError, collected_warnings
from pysurvstat.storage.reading import Reader
from pysurvstat.storage.schema import RESULTS, record_name
from pysurvstat.storage.writing import Writer

VERSION = 1
_FORMAT, _MANIFEST, _MODEL = "pysurvstat model", "manifest.json", "model.json"
_DAMAGE = (
    zipfile.BadZipFile, ArithmeticError, AttributeError, EOFError, LookupError, MemoryError,
    RuntimeError, TypeError, ValueError,
)  # fmt: skip


def _encode(results: Any, intervals: bool) -> tuple[str, list[np.ndarray]]:
    checks.flag("intervals", intervals)
    writer = Writer(intervals)
    with collected_warnings():
        return json.dumps(writer.write(results), allow_nan=False), writer.arrays


def _enforce(total: int, text: int) -> None:
    limits.enforce(total, limits.FILE_BYTES, "bytes in a model file", "Use a smaller model.")
    limits.enforce(text, limits.FILE_TEXT_BYTES, "bytes of JSON", "Use a smaller model.")


def save(results: Any, path: Any, *, intervals: bool = False) -> None:
    """Write beside the target and then rename, so that a failure leaves any old file whole."""
    (text, arrays), path = _encode(results, intervals), Path(path).resolve()
    _enforce(len(text) + sum(array.nbytes + 1024 for array in arrays), len(text))
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "There is no such folder", str(path.parent))
    partial, digests = path.with_name(f".{uuid.uuid4().hex}.part"), {}
    try:
        with open(partial, "xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            with zipfile.ZipFile(file, "w") as archive:

                def add(name: str, content: bytes) -> None:
                    archive.writestr(zipfile.ZipInfo(name), content)
                    digests[name] = hashlib.sha256(content).hexdigest()

                add(_MODEL, text.encode())
                for k, array in enumerate(arrays):
                    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
                    add(f"arrays/{k}.npy", buffer.getvalue())
                manifest = {"format": _FORMAT, "version": VERSION, "written_by": __version__}
                add(_MANIFEST, json.dumps(manifest | {"sha256": digests}, indent=1).encode())
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _unpack(archive: zipfile.ZipFile, size: int) -> tuple[bytes, list[np.ndarray]]:
    members = archive.infolist()
    total = sum(member.file_size for member in members)
    _enforce(total, sum(m.file_size for m in members if m.filename.endswith(".json")))
    # Members are never compressed, so a small file cannot ask for much memory.
    if total > size or any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise ValueError("it has been repacked")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != _FORMAT:
        raise ValueError("it has another format")
    if manifest["version"] > VERSION:
        raise FileError(
            f"This file has format version {manifest['version']}, and pysurvstat {__version__} "
            f"reads up to {VERSION}. Upgrade pysurvstat."
        )

    def content(name: str) -> bytes:
        if hashlib.sha256(found := archive.read(name)).hexdigest() != manifest["sha256"][name]:
            raise ValueError(f"{name} has been altered")
        return found

    names = (f"arrays/{k}.npy" for k in range(len(manifest["sha256"]) - 1))
    arrays = [np.lib.format.read_array(io.BytesIO(content(n)), allow_pickle=False) for n in names]
    return content(_MODEL), arrays


def load(path: Any, *, context: Mapping[str, Any] | None = None) -> Any:
    """Open a fitted model that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or Path
    context : dict, optional
        The functions and lists that the model was given as ``context=``.
    """
    with open(path, "rb") as file:
        _enforce(size := os.fstat(file.fileno()).st_size, 0)
        try:
            with zipfile.ZipFile(file) as archive:
                text, arrays = _unpack(archive, size)
            results = json.loads(text, object_hook=Reader(arrays, context or {}).read)
            if record_name(results) not in RESULTS:
                raise ValueError("it holds no fit")
            return results
        except (FileError, LimitError, OptionError):
            raise
        except (*_DAMAGE, OSError) as error:
            raise FileError(f"{path} is not a pysurvstat model, or is damaged: {error}") from error


def without_rows(results: Any) -> Any:
    """The results as they would be after saving and loading."""
    text, arrays = _encode(results, False)
    reader = Reader(arrays, results.model.options.context or {})
    return json.loads(text, object_hook=reader.read)
