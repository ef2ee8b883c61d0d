"""The user's embedding model on disk: installing, finding and removing it.

Its files are in a folder that is named after their digest. `model.json` names that folder, so a
running process sees either the old model or the new one, whole.
"""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from .. import files, variables
from ..errors import OpenClawConfigError, OpenClawInputError, OpenClawStoreError

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
HUB_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WEIGHTS, TOKENIZER = "model.onnx", "tokenizer.json"
HOW_TO_INSTALL = "to search by meaning too, run `stigmem-openclaw model install`"

_HUB_DIGEST = "6ea94d8f890e7e0ec326cd8e75eacdcbed9611a0c3d7cbff4e5eac08969213a8"
# Where a model's folder may have its weights, the quickest first.
_WEIGHTS_AT = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", WEIGHTS)
_POINTER = "model.json"


class Installed(NamedTuple):
    name: str
    folder: Path


def home() -> Path:
    """Return the folder that holds the model."""
    if given := variables.MODEL_HOME.read():
        return files.expanded(given)
    import platformdirs

    return platformdirs.user_data_path("stigmem-openclaw", appauthor=False) / "model"


def is_there() -> bool:
    """Whether a model was installed, working or not."""
    return (home() / _POINTER).exists()


def find() -> Installed | None:
    """Return the installed model, if there is one."""
    folder = home()
    try:
        about = json.loads((folder / _POINTER).read_bytes())
        return Installed(about["name"], folder / _folder_name(about["digest"]))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise OpenClawConfigError(
            f"cannot read {folder / _POINTER} ({error}): run `stigmem-openclaw model install`"
        ) from None


def install(source: files.AnyPath | None = None) -> Installed:
    """Copy a model from a folder, or else fetch the default one, and use it if it works."""
    from .onnx_model import OnnxModel

    (folder := home()).mkdir(mode=0o700, parents=True, exist_ok=True)
    if source is None and (folder / _folder_name(_HUB_DIGEST)).is_dir():
        kept = folder / _folder_name(_HUB_DIGEST)
        source = kept if _digest_of(kept) == _HUB_DIGEST else None
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        given = _fetch(Path(scratch, "hub")) if source is None else files.expanded(source)
        digest = _digest_of(staged := _copy(given, Path(scratch, "staged")))
        if source is None and digest != _HUB_DIGEST:
            raise OpenClawStoreError(f"the hub sent other files than those of {HUB_MODEL}")
        OnnxModel(staged)(["A test."])
        name = HUB_MODEL if digest == _HUB_DIGEST else given.resolve().name
        installed = Installed(name, folder / _folder_name(digest))
        shutil.rmtree(installed.folder, ignore_errors=True)
        staged.rename(installed.folder)
    with files.Replacement(folder / _POINTER) as pointer:
        pointer.file.write(json.dumps({"name": name, "digest": digest}).encode())
        pointer.commit(0o644)
    _remove_all_but(installed.folder)
    return installed


def remove() -> bool:
    """Delete the installed model, and say whether there was one."""
    was_there = is_there()
    (home() / _POINTER).unlink(missing_ok=True)
    _remove_all_but(None)
    return was_there


def _fetch(folder: Path) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        for name in (TOKENIZER, _WEIGHTS_AT[0]):
            hf_hub_download(HUB_MODEL, name, revision=HUB_REVISION, local_dir=folder, token=False)
    except Exception as error:
        raise OpenClawStoreError(
            f"could not fetch {HUB_MODEL} ({error}); `model install FOLDER` needs no network"
        ) from error
    return folder


def _copy(source: Path, staged: Path) -> Path:
    weights = next((source / name for name in _WEIGHTS_AT if (source / name).is_file()), None)
    if weights is None or not (source / TOKENIZER).is_file():
        raise OpenClawInputError(
            f"{source} is no model's folder: it needs {TOKENIZER}, and {' or '.join(_WEIGHTS_AT)}"
        )
    staged.mkdir()
    shutil.copyfile(weights, staged / WEIGHTS)
    shutil.copyfile(source / TOKENIZER, staged / TOKENIZER)
    return staged


def _digest_of(folder: Path) -> str:
    paths = (folder / name for name in (WEIGHTS, TOKENIZER))
    return hashlib.sha256(b"".join(p.read_bytes() for p in paths if p.exists())).hexdigest()


def _folder_name(digest: str) -> str:
    return f"onnx-{digest[:16]}"


def _remove_all_but(kept: Path | None) -> None:
    for folder in home().glob("onnx-" + "[0-9a-f]" * 16):
        if folder != kept:
            shutil.rmtree(folder)
