import json

import pytest
from datasets import Array2D, Array3D, List, Value

from inif.analysis import GRAPH_SCHEMA, ColCfg, OpSchema, dataset_features_and_format, schema_to_features

FLOAT = Value("float32")


@pytest.mark.parametrize(
    ("fields", "feature"),
    [
        ({}, FLOAT),
        ({"sequence_type": True}, List(FLOAT)),
        ({"axes": ["token"]}, List(FLOAT)),
        ({"array_shape": [None, 3]}, Array2D((None, 3), "float32")),
        ({"array_shape": [2, 3], "sequence_type": True}, Array2D((2, 3), "float32")),
        ({"array_shape": [None, 2, 3], "array_dtype": "float16"}, Array3D((None, 2, 3), "float16")),
        ({"array_shape": [None, None]}, List(List(FLOAT))),
        ({"array_shape": [4, None], "dyn_dim": 1}, Array2D((None, 4), "float32")),
        ({"array_shape": [None, 4], "dyn_dim": 1}, Array2D((None, 4), "float32")),
        ({"array_shape": [None, "width"]}, Array2D((None, 8), "float32")),
        ({"array_shape": [None, "unknown"]}, List(List(FLOAT))),
        ({"axes": ["token", "width"]}, Array2D((None, 8), "float32")),
        ({"axes": ["token", "kind"], "labels": {"kind": ["a", "b"]}}, Array2D((None, 2), "float32")),
        ({"per_latent_model_hook": True, "hooks": ["a", "b"]}, {"a": FLOAT, "b": FLOAT}),
        (
            {"per_latent": True, "hooks": ["a"], "sequence_type": True},
            {"a": {"latents": List(Value("int64")), "per_latent": List(List(FLOAT))}},
        ),
    ],
)
def test_features(fields, feature):
    column = ColCfg("float32", **fields)
    assert schema_to_features({"x": column}, {"width": 8}) == {"x": feature}
    assert ColCfg.of(json.loads(json.dumps(column.to_dict()))) == column


def test_a_graph_has_the_twelve_columns_and_its_metadata():
    text, integers, floats = Value("string"), List(Value("int64")), List(FLOAT)
    assert schema_to_features(GRAPH_SCHEMA) == {
        **dict.fromkeys(["input_string", "graph_cfg_json", "graph_scan_json", "graph_metadata"], text),
        **dict.fromkeys(["input_tokens", "selected_features", "logit_target_ids"], integers),
        **dict.fromkeys(["activation_values", "logit_probabilities"], floats),
        "active_features": Array2D((None, 3), "int64"),
        "adjacency_matrix": List(floats),
        "logit_target_tokens": List(text),
        "graph_vocab_size": Value("int64"),
    }


def test_intermediate_columns_are_left_out_and_the_format_is_json():
    schema = {"kept": {"datasets_dtype": "bool"}, "passing": ColCfg("bool", intermediate_only=True)}
    features, options = dataset_features_and_format(schema)
    assert list(features) == ["sample_id", "token_hash", "token_count", "positions", "kept"]
    assert json.dumps(options) == '{"col_cfg": {"kept": {"datasets_dtype": "bool"}}}'


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datasets_dtype": "bfloat16"}, "datasets_dtype: Input should be 'bool', "),
        ({"shape": [3]}, "shape: there is no such field"),
        ({"array_shape": [0]}, "array_shape: "),
        ({"array_shape": [1], "axes": ["a", "b"]}, "array_shape has 1 sizes for 2 axes"),
        ({"array_shape": [1], "dyn_dim": 1}, "dyn_dim is 1"),
        ({"hooks": ["a"]}, "hooks need per_latent"),
        ({"sparse": True}, "sparse needs"),
        ({"axes": ["a"], "array_shape": [3], "labels": {"a": [1]}}, "there is no axis 'a' of size 1"),
    ],
)
def test_a_wrong_column_is_named(fields, cause):
    with pytest.raises(ValueError, match=f"^column 'x': {cause}"):
        OpSchema(x={"datasets_dtype": "int8"} | fields)


def test_a_schema_stays_valid():
    schema = OpSchema()
    with pytest.raises(ValueError, match="expected a ColCfg"):
        schema["x"] = "float32"
    with pytest.raises(ValueError, match="every row has its own 'positions'"):
        schema.update(positions=ColCfg("int8"))
    with pytest.raises(ValueError, match="needs their names"):
        schema_to_features({"x": ColCfg("int8", per_latent=True)})
