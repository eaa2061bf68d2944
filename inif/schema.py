"""The JSON schema of a document."""

import json
from typing import Any

from inif.base.records import TokenExtras
from inif.document import InifDocument
from inif.io.atomic import replacing
from inif.io.formats import PathLike, as_path


def get_schema() -> dict[str, Any]:
    """The schema, with the conventional extras described under `$defs.TokenExtras`."""
    schema = InifDocument.model_json_schema()
    schema["$defs"]["TokenExtras"] = TokenExtras.model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def write_schema(path: PathLike) -> None:
    with replacing(as_path(path)) as file:
        file.write(json.dumps(get_schema(), indent=2).encode() + b"\n")


def validate(data: dict[str, Any]) -> None:
    """Raise pydantic's ValidationError unless `data` is a document. This checks refs and ranges too."""
    InifDocument.from_dict(data)
