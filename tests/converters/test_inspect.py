import codecs
import json
import shutil
import sys
import zipfile
from contextlib import nullcontext
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelUsage

from inif.converters.inspect_ai import from_eval_file, from_eval_log
from inif.converters.provenance import hub_names
from tests.chat.chats import SMOL, assert_survives_saving, assert_well_formed, tagged, text_of, with_template
from tests.converters.inspect_logs import BLOB, DESCRIPTION, SYSTEM, varied_log

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ZIP_ZSTD = 93
QWEN = "qwen3"
NAMES = ["choice", "failure", "image", "tools"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return varied_log(tmp_path_factory.mktemp("logs"))


@pytest.fixture
def log(original):
    return original.model_copy(deep=True)


@pytest.fixture(scope="module")
def document(original):
    return from_eval_file(original.location, with_template(QWEN))


def samples_of(document):
    return document.to_dict()["samples"]


def test_ids_are_unique_across_epochs_and_the_document_survives_saving(document, tmp_path):
    assert [sample.id for sample in document.samples] == [f"{n}_epoch{e}" for e in (1, 2) for n in NAMES]
    metadata = document.get_sample("tools_epoch2").metadata
    assert [metadata[key] for key in ("original_id", "epoch", "level", "source_epoch")] == [
        "tools",
        2,
        2,
        "Jurassic",
    ]
    assert_survives_saving(document, tmp_path)
    for sample in document.samples:
        assert_well_formed(sample)
        assert [token.is_sequence_ref for token in sample.select_by_annotation("system").tokens] == [True]


def test_the_run_is_described(document, original):
    metadata, source = document.metadata, document.metadata.source_eval
    assert (source.framework, source.framework_version) == ("inspect_ai", inspect_ai.__version__)
    assert (source.task, source.task_version) == ("varied", "3")
    assert (source.eval_id, source.run_id) == (original.eval.eval_id, original.eval.run_id)
    assert metadata.model.name == "mockllm/model"
    assert metadata.model.generation_config == {"temperature": 0.1, "max_tokens": 50}
    assert metadata.extra["tokenizer"] == {"name": SMOL, "stand_in": True}
    assert metadata.model.huggingface_id is None
    assert metadata.sources == [original.location]


def test_an_agent_keeps_its_tools_calls_errors_and_reasoning(document):
    sample = document.get_sample("tools_epoch1")
    assert [text.name for text in sample.texts] == [
        *("system_0", "user_0", "assistant_0", "tool_0", "tool_1", "assistant_1")
    ]
    [definition] = sample.metadata["tools"]
    assert definition["function"]["description"] == DESCRIPTION
    assert DESCRIPTION in text_of(sample)
    assert [json.loads(text)["arguments"] for text in tagged(sample, "tool_call")] == [
        {"a": 8, "b": 2},
        {"a": 8, "b": 0},
    ]
    assert tagged(sample, "tool") == ["4.0", "Error: cannot divide by zero"]
    assert sample.texts[4].metadata["error"]["message"] == "cannot divide by zero"
    assert tagged(sample, "reasoning")[0] == "Both need the tool."
    assert tagged(sample, "generated") == [
        tagged(sample, "reasoning")[1],
        "It is 4.0, and 8 / 0 has no value.",
    ]
    assert (sample.interaction_type, sample.input_tokens, sample.output_tokens) == ("agentic", 20, 6)
    assert sample.total_time > 0
    assert [(score.scorer, score.value) for score in sample.scores] == [("includes", "C")]


def test_redacted_reasoning_is_noted_and_never_kept(document):
    sample = document.get_sample("choice_epoch1")
    assert (sample.choices, sample.target) == (["ant", "whale"], "B")
    assert sample.texts[-1].metadata == {"reasoning_redacted": True}
    assert tagged(sample, "assistant") == ["ANSWER: B"]
    assert BLOB not in json.dumps(document.to_dict())


def test_an_image_leaves_a_placeholder_and_a_list_target_fills_references(document):
    sample = document.get_sample("image_epoch1")
    assert tagged(sample, "user") == ["What is this?\n[image]"]
    assert tagged(sample, "assistant") == ["A dot, at 10°C 🙂"]
    assert (sample.target, sample.references) == (None, ["pixel", "square"])


def test_a_failed_sample_keeps_its_prompt_and_error(document):
    sample = document.get_sample("failure_epoch1")
    assert "the model is unavailable" in sample.error
    assert [text.value for text in sample.texts] == [SYSTEM, "Fail now."]
    assert not tagged(sample, "generated")


def test_every_form_of_a_log_gives_the_same_samples(document, log, tmp_path):
    qwen = with_template(QWEN)
    assert samples_of(from_eval_log(log, qwen)) == samples_of(document)
    with zipfile.ZipFile(log.location) as archive:
        assert ZIP_ZSTD in {member.compress_type for member in archive.infolist()}
    shutil.copy(log.location, tmp_path / "LOG.EVAL")
    write_eval_log(log, tmp_path / "log.json", format="json")
    windows = codecs.BOM_UTF8 + (tmp_path / "log.json").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "windows.JSON").write_bytes(windows)
    for name in ("LOG.EVAL", "log.json", "windows.JSON"):
        assert samples_of(from_eval_file(tmp_path / name, qwen)) == samples_of(document)


def test_a_template_without_calls_or_reasoning_gets_them_in_tags(log, smol):
    with pytest.warns(
        UserWarning, match="2 samples had reasoning or calls that the chat template has no form"
    ):
        sample = from_eval_log(log, smol).get_sample("tools_epoch1")
    assert (len(tagged(sample, "reasoning")), len(tagged(sample, "tool_call"))) == (2, 2)


@pytest.mark.parametrize(
    ("option", "gone"),
    [
        ("tag_chat_roles", {"system", "user", "assistant", "tool", "template", "tool_call"}),
        ("tag_generated", {"generated"}),
        ("tag_reasoning", {"reasoning"}),
        ("include_messages", set()),
    ],
)
def test_options_leave_out_only_their_own(document, log, option, gone):
    usual = document.get_sample("tools_epoch1")
    sample = from_eval_log(log, with_template(QWEN), **{option: False}).get_sample("tools_epoch1")
    assert {tag.name for tag in usual.annotations} - {tag.name for tag in sample.annotations} == gone
    assert bool(sample.texts) == (option != "include_messages")
    assert text_of(sample) == text_of(usual)


def rewritten(log, path, change):
    with zipfile.ZipFile(log.location) as source, zipfile.ZipFile(path, "w") as copy:
        for name in reversed(source.namelist()):
            copy.writestr(name, change(name, source.read(name)))
    return path


def test_a_damaged_sample_does_not_stop_the_others(log, tmp_path):
    path = rewritten(
        log, tmp_path / "a.eval", lambda name, data: data[:50] if "image_epoch_2" in name else data
    )
    with pytest.warns(UserWarning, match="1 sample could not be read"):
        document = from_eval_file(path, with_template(QWEN))
    assert document.total_samples == 8
    assert document.get_sample("image_epoch2").error.startswith("could not be read")


def test_a_damaged_sample_in_a_json_log_is_kept_as_it_was(document, log, tmp_path):
    write_eval_log(log, tmp_path / "a.json", format="json")
    fields = json.loads((tmp_path / "a.json").read_bytes())
    fields["samples"][0]["messages"][1]["role"] = "narrator"
    (tmp_path / "a.json").write_text(json.dumps(fields))
    with pytest.warns(UserWarning, match="1 sample could not be read"):
        damaged = from_eval_file(tmp_path / "a.json", with_template(QWEN))
    assert json.loads(damaged.get_sample("choice_epoch1").texts[0].value) == fields["samples"][0]
    assert samples_of(damaged.expand_sequences())[1:] == samples_of(document.expand_sequences())[1:]


def test_samples_that_the_summaries_lack_are_read(document, log, tmp_path):
    path = rewritten(log, tmp_path / "a.eval", lambda name, data: b"[]" if "summaries" in name else data)
    assert samples_of(from_eval_file(path, with_template(QWEN))) == samples_of(document)


def test_odd_samples_keep_what_they_have(log, smol, tmp_path):
    log.samples = choice, failure, image, tools = log.samples[:4]
    for sample in log.samples:
        sample.events = []
    choice.messages.pop()
    failure.messages = []
    image.metadata = {"odd": {1, 2}, "broken": "\ud83d"}
    tools.messages, tools.output.choices = tools.messages[3:5], []
    with pytest.warns(UserWarning, match="1 sample had values that cannot be saved"):
        document = from_eval_log(log, smol)
    assert [sample.id for sample in document.samples] == NAMES
    choice, failure, image, tools = document.samples
    assert tagged(choice, "generated") == ["ANSWER: B"]
    assert tagged(failure, "user") == ["Fail now."]
    assert image.metadata["broken"] == "\ufffd"
    assert [text.name for text in tools.texts] == ["tool_0", "tool_1"]
    assert_survives_saving(document, tmp_path)


def test_a_cancelled_run_gives_an_empty_document_and_says_why(log, smol):
    log.status, log.samples, log.results = "cancelled", None, None
    with pytest.warns(UserWarning, match="cancelled"):
        assert from_eval_log(log, smol).total_samples == 0


def test_auto_says_how_to_pass_a_stand_in(log, tmp_path):
    log.eval.model_args = {"model_path": str(tmp_path)}
    with pytest.raises(ValueError, match=r'mockllm/model.*stand-in, as in tokenizer="'):
        from_eval_log(log)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("hf/gpt2", "gpt2"),
        ("vllm/Qwen/Qwen3-8B", "Qwen/Qwen3-8B"),
        ("together/meta-llama/Llama-3-8b", "meta-llama/Llama-3-8b"),
        ("openai-api/lab/Qwen/Qwen3-8B", "Qwen/Qwen3-8B"),
        ("openrouter/qwen/qwen3-8b:free", "qwen/qwen3-8b"),
        ("vllm//models/tuned", "/models/tuned"),
    ],
)
def test_provider_prefixes_are_stripped(model, name):
    assert hub_names(model, has_provider=True) == [name]


def test_what_is_not_a_whole_log_is_refused(log, smol, tmp_path):
    for name in ("a.eval", "a.json", "a.txt"):
        (tmp_path / name).write_text('{"samples": []}')
        with pytest.raises(ValueError, match=f"{name}: .*Inspect log"):
            from_eval_file(tmp_path / name, smol)
    with pytest.raises(FileNotFoundError):
        from_eval_file(tmp_path / "absent.eval", smol)
    with pytest.raises(ValueError, match="one EvalLog, not a list"):
        from_eval_log([log], smol)
    with pytest.raises(ValueError, match="only its header"):
        from_eval_log(read_eval_log(log.location, header_only=True), smol)


def test_without_inspect_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    for name in ("inspect_ai", "inspect_ai.log"):
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(ModuleNotFoundError, match=r"\.\[inspect\]"):
        from_eval_file(Path("log.eval"))


@pytest.mark.parametrize(
    ("name", "count"),
    {
        "arc_qwen.json": 3,
        "popularity_10.eval": 10,
        "popularity_100_gpt5.eval": 100,
        "old_formats.eval": 1,
        "image_attachment.json": 1,
        "two_epochs.eval": 4,
        "tool_errors.json": 1,
        "two_user_turns.eval": 1,
        "cancelled_empty.json": 0,
    }.items(),
)
def test_real_logs_convert_with_every_message_and_score(shared_data, smol, tmp_path, name, count):
    path = shared_data / "inspect" / name
    with nullcontext() if count else pytest.warns(UserWarning, match="cancelled"):
        document = from_eval_file(path, smol)
    assert document.total_samples == count
    assert_survives_saving(document, tmp_path)
    for sample, source in zip(document.samples, read_eval_log(path).samples or [], strict=True):
        assert_well_formed(sample)
        assert len(sample.texts) == len(source.messages)
        for message in source.messages:
            error = getattr(message, "error", None)
            assert (f"Error: {error.message}" if error else message.text) in text_of(sample)
        assert {s.scorer: s.value for s in sample.scores} == {
            n: s.value for n, s in (source.scores or {}).items()
        }


def test_credentials_in_a_log_stay_out_of_the_document(log):
    log.eval.model_args = {"token": "hf_SECRET", "pad_token": "<pad>", "client": {"api_key": "SECRET"}}
    log.eval.model_generate_config.extra_headers = {"Authorization": "Bearer SECRET", "X-Team": "lens"}
    document = from_eval_log(log, with_template(QWEN))
    assert "SECRET" not in json.dumps(document.to_dict())
    assert document.metadata.model.loading_config["pad_token"] == "<pad>"
    assert document.metadata.model.generation_config["extra_headers"]["X-Team"] == "lens"


@pytest.mark.parametrize(("counted", "total"), [(10, 113), (110, 113)], ids=["apart", "included"])
def test_cached_input_counts_once(log, counted, total):
    usage = ModelUsage(input_tokens=counted, input_tokens_cache_read=100, output_tokens=3, total_tokens=total)
    log.samples[0].model_usage = {log.eval.model: usage}
    assert from_eval_log(log, with_template(QWEN)).samples[0].input_tokens == 110


def test_an_early_logs_attachments_are_resolved(log):
    log.samples[0].attachments["early"] = "Long ago"
    log.samples[0].messages[0].content = "tc://early"
    assert from_eval_log(log, with_template(QWEN)).samples[0].texts[0].value == "Long ago"


def test_secrets_in_any_setting_stay_out_of_the_document(log):
    log.eval.task_args = {"grader_api_key": "SECRET", "answer_key": "B", "db": "postgres://me:SECRET@db/x"}
    log.eval.metadata = {"api_keys": {"lab": "SECRET"}}
    log.results.scores[0].params = {"hf_token": "SECRET", "max_tokens": 5}
    log.samples[0].metadata = {"env": {"OPENAI_API_KEY": "SECRET"}, "password": "swordfish"}
    document = from_eval_log(eval_log=log, tokenizer=with_template(QWEN))
    assert "SECRET" not in json.dumps(document.to_dict())
    assert document.metadata.source_eval.extra["task_args"]["answer_key"] == "B"
    assert document.samples[0].metadata["password"] == "swordfish"
