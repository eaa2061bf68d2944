import json

import jsonschema
import pytest

import inif
from tests.builders import METADATA, shared_pair


def test_what_we_write_meets_the_schema_that_we_write(tmp_path):
    inif.write_schema(tmp_path / "schema.json")
    schema = json.loads((tmp_path / "schema.json").read_text())
    assert schema == inif.get_schema()
    assert set(schema["$defs"]["TokenExtras"]["properties"]) == {"logprob", "logit_lens"}
    for doc in (inif.example(), shared_pair()):
        for compact in (True, False):
            jsonschema.validate(doc.to_dict(compact), schema)
            inif.validate(doc.to_dict(compact))
    jsonschema.validate({"metadata": METADATA, "samples": [{"id": 7}]}, schema)


@pytest.mark.parametrize(
    "sample", [{}, {"id": "s", "tokens": [{"id": 1}]}, {"id": "s", "scores": [{"scorer": "x"}]}]
)
def test_the_schema_and_validate_both_refuse_a_malformed_sample(sample):
    data = {"metadata": METADATA, "samples": [sample]}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, inif.get_schema())
    with pytest.raises(ValueError, match="Field required"):
        inif.validate(data)
