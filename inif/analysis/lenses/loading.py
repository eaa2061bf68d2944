"""Getting a published lens from a path or from the Hugging Face Hub."""

import os
from pathlib import Path, PurePosixPath

from inif.analysis.lenses.files import CONFIG, PARAMS, read_lens
from inif.analysis.lenses.fitted import FittedLens
from inif.base.optional import require
from inif.tokens.tokenizing import first_line

# The Hub's addresses put this before the name of a space, and the tuned lenses are in one.
_SPACES = "spaces/"
_TUNED_LENSES = "AlignmentResearch/tuned-lens"


def load_lens(
    path_or_repo: str | os.PathLike[str],
    filename: str | None = None,
    *,
    revision: str | None = None,
    transfer: bool = False,
) -> FittedLens:
    """Load a tuned or Jacobian lens in its published form. No code in its files is ever run.

    Args:
        path_or_repo: A Jacobian lens's `.pt` file, a tuned lens's folder, or a repository on the Hugging
            Face Hub. A space other than `AlignmentResearch/tuned-lens` is written `spaces/OWNER/NAME`.
        filename: The file or folder inside it, such as `"lens/gpt2"`.
        revision: The repository's branch, tag or commit.
        transfer: Let it read any model of the right shape, such as a fine-tuned copy of its own.

    Returns:
        What serves as `lens=` in `add_logit_lens`, which refuses a model that it is not for.

    Raises:
        ValueError: There is no such lens, its files are damaged, or loading them could run code.

    Example:
        >>> import torch
        >>> from inif.analysis import load_lens
        >>> published = {"J": {4: torch.eye(768)}, "source_layers": [4], "n_prompts": 1, "d_model": 768}
        >>> torch.save(published, "lens.pt")
        >>> load_lens("lens.pt").layers
        [4]
    """
    require("torch", extra="models")
    path = Path(path_or_repo).expanduser()
    if path.exists():
        path = path / filename if filename else path
        if not path.exists():
            raise ValueError(f"there is no lens at {path}")
    elif filename is None or not isinstance(path_or_repo, str):
        raise ValueError(f"there is no lens at {path}; for a repository on the Hub, also give filename=")
    else:
        path = _downloaded(path_or_repo, PurePosixPath(filename), revision)
    return FittedLens(read_lens(path), transfer)


def _downloaded(repository: str, inside: PurePosixPath, revision: str | None) -> Path:
    import huggingface_hub

    is_space = repository.startswith(_SPACES) or repository == _TUNED_LENSES
    if inside.suffix == ".pt" and inside.name != PARAMS:
        wanted = [inside]
    else:
        folder = inside.parent if inside.name in (CONFIG, PARAMS) else inside
        wanted = [folder / CONFIG, folder / PARAMS]
    try:
        for name in wanted:
            path = huggingface_hub.hf_hub_download(
                repository.removeprefix(_SPACES),
                str(name),
                repo_type="space" if is_space else "model",
                revision=revision,
            )
    except Exception as error:  # The Hub client has no common error type.
        raise ValueError(
            f"{repository!r} is no file or folder, and {name} cannot be fetched from a repository of that "
            f"name ({first_line(error)})"
        ) from error
    return Path(path)
