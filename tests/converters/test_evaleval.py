import json

import pytest

from inif.converters.evaleval import from_eval_json, from_hf_dataset, from_instance_records
from tests.chat.chats import (
    GPT2,
    SMOL,
    assert_survives_saving,
    assert_well_formed,
    tagged,
    text_of,
    tokenizer,
    with_template,
)
from tests.converters.records import AGGREGATE, agent_instance, instance, write_dataset, write_lines

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def converted(record, chosen):
    return from_instance_records([record], tokenizer=chosen).samples[0]


def test_fields_map_by_name(smol):
    sample = converted(instance(error="slow"), smol)
    assert (sample.id, sample.target, sample.references) == ("sky", "blue", ["blue"])
    assert (sample.choices, sample.interaction_type) == (["red", "blue"], "single_turn")
    assert (sample.error, sample.sample_hash) == ("slow", "ab12")
    assert (sample.input_tokens, sample.output_tokens, sample.total_time) == (6, 3, 0.25)
    assert [score.model_dump(exclude_none=True) for score in sample.scores] == [
        {"scorer": "colours", "value": 1.0, "answer": "blue", "metadata": {"is_correct": True}}
    ]
    assert sample.metadata["subject"] == "nature"
    assert (tagged(sample, "user"), tagged(sample, "generated")) == (["Colour of the sky?"], [" It is blue"])


def test_the_aggregate_describes_the_run(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(AGGREGATE), "utf-8-sig")
    records = write_lines(tmp_path / "run_samples.jsonl", [instance(model_id="other")])
    metadata = from_eval_json(tmp_path / "run.json", records).metadata
    assert (metadata.model.name, metadata.model.huggingface_id, metadata.extra) == (SMOL, SMOL, {})
    assert metadata.model.generation_config == {"temperature": 0}
    assert (metadata.source_eval.task, metadata.source_eval.eval_id) == ("colours", "colours/run-1")
    extra = metadata.source_eval.extra
    assert (extra["inference"], extra["eval_library"]) == (
        {"engine": {"name": "vllm"}},
        AGGREGATE["eval_library"],
    )
    assert (extra["metric_config"], extra["aggregate_score"]) == ({"metric_id": "accuracy"}, 0.0)


@pytest.mark.parametrize("formatted", [None, "Q: Sky?\nA:"])
def test_a_base_model_gets_no_layout(formatted):
    sample = converted(
        instance(input={"raw": "Sky?", "formatted": formatted, "reference": []}), tokenizer(GPT2)
    )
    assert text_of(sample) == (formatted or "Sky?") + " It is blue"
    assert (tagged(sample, "user"), tagged(sample, "generated")) == ([formatted or "Sky?"], [" It is blue"])
    assert_well_formed(sample)


def test_a_token_that_joins_prompt_and_completion_is_generated():
    sample = converted(instance(input={"raw": "Answer: "}, output={"raw": ["D"]}), tokenizer(GPT2))
    assert (tagged(sample, "user"), tagged(sample, "generated")) == (["Answer:"], [" D"])


def test_further_outputs_and_references_are_kept():
    output = {"raw": ["Blue", "Grey"], "reasoning_trace": ["Look"]}
    record = instance(input={"raw": "Sky?", "reference": ["blue", "grey"]}, output=output)
    with pytest.warns(UserWarning, match="further outputs"):
        sample = converted(record, with_template("qwen3"))
    assert tagged(sample, "generated") == ["Look", "Blue"]
    assert (sample.target, sample.references) == (None, ["blue", "grey"])
    assert sample.metadata["other_outputs"] == ["Grey"]


def assert_agent(sample):
    assert [text.name for text in sample.texts] == ["user_0", "assistant_0", "tool_0", "assistant_1"]
    arguments = [json.loads(text)["arguments"] for text in tagged(sample, "tool_call")]
    assert arguments == [{"at": "sky", "times": 2}, {"note": "not JSON"}]
    assert tagged(sample, "reasoning") == ["Use eyes"]
    assert sample.texts[2].metadata == {"tool_call_id": "c1", "tool_call_ids": ["c1", "c2"]}


def test_messages_go_by_turn_and_arguments_are_decoded():
    assert_agent(converted(agent_instance(), with_template("qwen3")))


def test_schema_0_2_0_has_strings_integer_ids_and_interactions(smol):
    old = instance(
        schema_version="0.2.0", sample_id=4, input={"raw": "Sky?", "reference": "B"}, output={"raw": "Blue"}
    )
    sample = converted(old, smol)
    assert (sample.id, sample.references, tagged(sample, "generated")) == ("4", ["B"], ["Blue"])
    turns = [
        {"turn_idx": 0, "role": "user", "content": "Say: Sky?"},
        {"turn_idx": 1, "role": "assistant", "content": "B!"},
    ]
    sample = converted(old | {"interactions": turns}, smol)
    assert [text.value for text in sample.texts] == ["Say: Sky?", "B!"]
    assert (sample.metadata["raw_input"], sample.metadata["other_outputs"]) == ("Sky?", ["Blue"])


def test_repeated_ids_become_unique(smol):
    records = [instance(metadata={"epoch": epoch}) for epoch in ("1", "2", 2)]
    samples = from_instance_records(records, tokenizer=smol).samples
    assert [sample.id for sample in samples] == ["sky_epoch1", "sky_epoch2", "sky_epoch2_2"]
    assert [(s.metadata["original_id"], s.metadata["epoch"]) for s in samples] == [
        ("sky", 1),
        ("sky", 2),
        ("sky", 2),
    ]


def test_odd_records_are_kept_with_an_error(smol, tmp_path):
    records = [instance(), instance(sample_id="a", input=None), instance(sample_id="b", error=5), 3]
    path = write_lines(
        tmp_path / "a.jsonl", [*records, instance(sample_id="c", output=None, evaluation=None)]
    )
    with pytest.warns(UserWarning, match="3 samples could not be read"):
        document = from_eval_json(None, path, smol)
    assert [(sample.id, bool(sample.error)) for sample in document.samples] == [
        *(("sky", False), ("a", True), ("b", True), ("record_3", True), ("c", False))
    ]
    assert json.loads(document.samples[1].texts[0].value) == records[1]
    assert_survives_saving(document, tmp_path)


def test_the_wrong_input_is_one_clear_error(smol):
    with pytest.raises(ValueError, match="not every_eval_ever instance records"):
        from_instance_records([AGGREGATE], tokenizer=smol)
    with pytest.raises(ValueError, match="not an every_eval_ever aggregate"):
        from_instance_records([instance()], instance(), smol)
    with pytest.raises(ValueError, match="2 models"):
        from_instance_records([instance(), instance(model_id="other/model")])


def test_a_dataset_is_read_with_the_datasets_library(tmp_path):
    write_lines(tmp_path / "colours.jsonl", [instance(), agent_instance(), instance(sample_id="late")])
    config = {"config_name": "colours", "data_files": [{"split": "samples", "path": "colours.jsonl"}]}
    (tmp_path / "README.md").write_text(f"---\nconfigs: {json.dumps([config])}\n---\n")
    document = from_hf_dataset("colours", repo=str(tmp_path), limit=2, tokenizer=with_template("qwen3"))
    assert [sample.id for sample in document.samples] == ["sky", "agent"]
    assert_agent(document.samples[1])
    with pytest.raises(ValueError, match=r"cannot be read.*colours"):
        from_hf_dataset("shapes", repo=str(tmp_path))


@pytest.mark.parametrize(
    ("name", "aggregate", "model", "count"),
    [
        ("mmlu_gpt2_v021.jsonl", None, GPT2, 10),
        ("arc_qwen_v020.jsonl", None, SMOL, 3),
        ("demo_v030_samples.jsonl", "demo_v030.json", SMOL, 1),
    ],
)
def test_real_records_convert(shared_data, tmp_path, name, aggregate, model, count):
    folder = shared_data / "eee"
    document = from_eval_json(aggregate and folder / aggregate, folder / name, tokenizer(model))
    assert document.total_samples == count
    assert document.metadata.extra["tokenizer"] == {"name": model, "stand_in": True}
    assert_survives_saving(document, tmp_path)
    for sample, line in zip(document.samples, (folder / name).read_bytes().splitlines(), strict=True):
        record = json.loads(line)
        assert_well_formed(sample)
        assert record["input"]["raw"] in text_of(sample)
        assert sample.scores[0].value == record["evaluation"]["score"]


def test_a_time_may_be_written_as_text(smol):
    assert converted(instance(performance={"latency_ms": "250"}), smol).total_time == 0.25


def test_secrets_stay_out_of_the_document(smol):
    details = {"model_args": "pretrained=m,api_key=SECRET,max_length=9"}
    config = {"generation_args": {"api_key": "SECRET", "max_tokens": 7}, "additional_details": details}
    aggregate = AGGREGATE | {
        "model_info": {"id": SMOL, "additional_details": details},
        "evaluation_results": [{"evaluation_name": "colours", "generation_config": config}],
    }
    record = instance(performance={"additional_details": {"password": "SECRET"}})
    document = from_instance_records([record], aggregate, smol)
    assert "SECRET" not in json.dumps(document.to_dict())
    assert document.metadata.model.generation_config["max_tokens"] == 7


def test_the_aggregate_of_a_dataset_is_that_of_the_records_run(tmp_path):
    write_dataset(tmp_path)
    document = from_hf_dataset("colours", repo=str(tmp_path), aggregate_config="runs", tokenizer=None)
    assert document.metadata.source_eval.extra["eval_library"] == AGGREGATE["eval_library"]
    assert document.metadata.model.name == SMOL


@pytest.mark.parametrize("by_aggregate", [False, True])
def test_an_output_that_may_be_inspects_scorers_is_not_the_models(smol, by_aggregate):
    record = instance(metadata={} if by_aggregate else {"stop_reason": "stop", "epoch": "1"})
    aggregate = AGGREGATE | {"eval_library": {"name": "inspect_ai"}} if by_aggregate else None
    with pytest.warns(UserWarning, match="may be the scorer's"):
        [sample] = from_instance_records([record], aggregate, smol).samples
    assert not tagged(sample, "generated") + tagged(sample, "assistant")
    assert (sample.texts[-1].value, sample.texts[-1].start) == (" It is blue", None)


@pytest.mark.parametrize("name", ["smollm2", "llama3_1", "gemma3", "phi3", "deepseekv3", "mistral_7b_v0_3"])
def test_a_prompt_that_is_templated_already_is_templated_once(name):
    template = with_template(name)
    sent = template.apply_chat_template(
        [{"role": "user", "content": "Sky"}], add_generation_prompt=True, tokenize=False
    )
    sample = converted(instance(input={"raw": sent}, output={"raw": [" Blue"]}), template)
    assert text_of(sample) == sent + " Blue"
    assert [text.strip() for text in tagged(sample, "user") + tagged(sample, "generated")] == ["Sky", "Blue"]
    assert_well_formed(sample)
