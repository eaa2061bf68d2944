"""The files in which tuned and Jacobian lenses are published.

A tuned lens is a folder with `config.json` and `params.pt`, whose entry N reads the input of block N.
A Jacobian lens is one `.pt` dict, whose layer N reads the output of block N.
"""

import pickle
from pathlib import Path
from typing import Any

import msgspec

from inif.analysis.lenses.maps import LensMaps
from inif.base.errors import naming
from inif.io.atomic import replacing
from inif.tokens.tokenizing import first_line

CONFIG = "config.json"
PARAMS = "params.pt"
# Our own addition. In a tuned lens's config, the `tuned-lens` package would warn about it.
_FITTED_ON = "fitted_on"
_FITTED_ON_FILE = "fitted_on.json"
_LINEAR = "linear_tuned_lens"


class _TunedConfig(msgspec.Struct):
    d_model: int
    num_hidden_layers: int
    base_model_name_or_path: str | None = None
    bias: bool = True
    base_model_revision: str | None = None
    unembed_hash: str | None = None
    lens_type: str = _LINEAR


class _FittedOn(msgspec.Struct):
    model: str = ""
    layer_count: int = 0
    probe: tuple[float, ...] = ()
    fit: str = ""


class _JacobianFile(msgspec.Struct):
    J: dict[int, Any]
    d_model: int
    source_layers: list[int] | None = None
    n_prompts: int = 0
    fitted_on: _FittedOn = msgspec.field(default_factory=_FittedOn)


def read_lens(path: Path) -> LensMaps:
    """A Jacobian lens's file, or a tuned lens's folder or either file in it."""
    with naming(f"{path} cannot be read as a lens"):
        if path.is_dir() or path.name in (CONFIG, PARAMS):
            return _read_tuned(path if path.is_dir() else path.parent)
        return _read_jacobian(path)


def _read_tuned(folder: Path) -> LensMaps:
    if missing := [name for name in (CONFIG, PARAMS) if not (folder / name).is_file()]:
        raise ValueError(f"a tuned lens is a folder with {CONFIG} and {PARAMS}, and {missing[0]} is missing")
    config = _read_json(folder / CONFIG, _TunedConfig)
    if config.lens_type != _LINEAR:
        raise ValueError(f"its lens_type is {config.lens_type!r}, and only {_LINEAR!r} is known")
    params, width, count = tensors_in(folder / PARAMS), config.d_model, config.num_hidden_layers
    if count < 1 or len(params) != count * (1 + config.bias):
        raise ValueError(
            f"{PARAMS} has {len(params)} entries, which does not fit the {count} layers of {CONFIG}"
        )
    matrices = {at - 1: _checked(params, f"{at}.weight", width, width) for at in range(count)}
    biases = {at - 1: _checked(params, f"{at}.bias", width) for at in range(count * config.bias)}
    own = folder / _FITTED_ON_FILE
    origin = _read_json(own, _FittedOn) if own.is_file() else _FittedOn()
    name = config.base_model_name_or_path or ""
    return LensMaps("tuned", width, matrices, biases, 0, name, count, origin.probe, origin.fit)


def _read_jacobian(path: Path) -> LensMaps:
    content = tensors_in(path)
    if "J" not in content:
        raise ValueError(f"a Jacobian lens has the key 'J', and a tuned lens is a folder with {CONFIG}")
    file = msgspec.convert(content, _JacobianFile, strict=False)
    if not file.J or min(file.J) < 0:
        raise ValueError(f"J must have layers from 0 up, not {sorted(file.J)}")
    if file.source_layers is not None and sorted(file.source_layers) != sorted(file.J):
        raise ValueError(f"J has the layers {sorted(file.J)}, but source_layers says {file.source_layers}")
    with naming("J"):
        matrices = {layer: _checked(file.J, layer, file.d_model, file.d_model) for layer in sorted(file.J)}
    origin = msgspec.structs.asdict(file.fitted_on)
    return LensMaps("jacobian", file.d_model, matrices, prompts=file.n_prompts, **origin)


def _read_json(path: Path, form: Any) -> Any:
    with naming(path.name):
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=form)


def tensors_in(path: Path) -> dict[Any, Any]:
    """A dict of tensors and plain values. Anything else in the file is refused before it is built."""
    import torch

    with path.open("rb") as file:
        try:
            content = torch.load(file, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            # The message of torch advises switching the protection off.
            raise ValueError(
                f"{path.name} is no PyTorch file of tensors and plain values, so loading it could run code"
            ) from None
        except MemoryError:
            raise
        except Exception as error:  # A damaged file fails in many ways.
            raise ValueError(f"{path.name} is damaged or no PyTorch file ({first_line(error)})") from error
    if not isinstance(content, dict):
        raise ValueError(f"{path.name} holds a {type(content).__name__}, not a dict")
    return content


def _checked(entries: dict[Any, Any], key: Any, *shape: int) -> Any:
    import torch

    values = entries.get(key)
    if not isinstance(values, torch.Tensor) or not values.is_floating_point() or values.is_sparse:
        raise ValueError(f"the entry {key!r} is missing, or no tensor of floats")
    if values.shape != shape:
        raise ValueError(f"the entry {key!r} has the shape {list(values.shape)}, not {list(shape)}")
    if not values.isfinite().all():
        raise ValueError(f"the entry {key!r} has values that are NaN or infinite")
    return values.detach()


def check_destination(kind: str, path: Path) -> None:
    """Refuse a place where a lens of this kind cannot be, or where it would replace something else."""
    if kind == "jacobian":
        if path.is_dir() or path.name in (CONFIG, PARAMS):
            raise ValueError(f"a Jacobian lens is one file, such as 'lens.pt', and cannot be {path}")
    elif path.is_file():
        raise ValueError(f"a tuned lens is a folder, and {path} is a file")
    elif (path / CONFIG).exists():
        # A model's folder has a file of the same name.
        with naming(f"{path} has a {CONFIG} that is not a tuned lens's, so choose another folder"):
            _read_json(path / CONFIG, _TunedConfig)


def write_lens(maps: LensMaps, path: Path) -> None:
    check_destination(maps.kind, path)
    origin = _FittedOn(maps.model, maps.layer_count, maps.probe, maps.fit)
    if maps.kind == "jacobian":
        published = {"J": maps.matrices, "source_layers": sorted(maps.matrices), "n_prompts": maps.prompts}
        write_tensors(published | {"d_model": maps.width, _FITTED_ON: msgspec.to_builtins(origin)}, path)
        return
    params = {f"{layer + 1}.weight": matrix for layer, matrix in maps.matrices.items()}
    # Until the new weights are there, nothing may say whose they are.
    (path / _FITTED_ON_FILE).unlink(missing_ok=True)
    write_tensors(params | {f"{layer + 1}.bias": bias for layer, bias in maps.biases.items()}, path / PARAMS)
    config = _TunedConfig(maps.width, maps.layer_count, maps.model, bool(maps.biases))
    for name, content in ((CONFIG, config), (_FITTED_ON_FILE, origin)):
        with replacing(path / name) as file:
            file.write(msgspec.json.encode(content))


def write_tensors(content: dict[str, Any], path: Path) -> None:
    import torch

    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        torch.save(content, file)
