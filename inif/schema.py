"""The JSON schema of a document."""

import json
from typing import Any

from inif.base.records import TokenExtras
from inif.document import InifDocument
from inif.io.by_products import save_schema
from inif.io.formats import PathLike


def get_schema() -> dict[str, Any]:
    """Give the JSON schema of a document.

    Returns:
        The schema, in draft 2020-12. The conventional extras are described under `$defs.TokenExtras`.

    Example:
        >>> inif.get_schema()["required"]
        ['metadata']
    """
    schema = InifDocument.model_json_schema()
    schema["$defs"]["TokenExtras"] = TokenExtras.model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def write_schema(path: PathLike) -> None:
    """Write the JSON schema of a document to a file.

    Args:
        path: Where to write it, such as `inif.schema.json`.

    Raises:
        ValueError: The path is that of a document or of other data.
    """
    save_schema(json.dumps(get_schema(), indent=2).encode() + b"\n", path)


def validate(data: dict[str, Any]) -> None:
    """Check that JSON values are a document. Unlike the schema, this checks refs and ranges too.

    Args:
        data: What `json.load` or `to_dict` gave.

    Raises:
        ValidationError: pydantic's error, which names each mistake and its place.

    Example:
        >>> inif.validate({"metadata": {"model": {"name": "gpt2"}}, "samples": [{"id": "empty"}]})
    """
    InifDocument.from_dict(data)
