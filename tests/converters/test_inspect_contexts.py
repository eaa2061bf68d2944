"""What the models of an Inspect run really saw and wrote."""

import json
import math
import zipfile

import inspect_ai
import pytest
from inspect_ai.agent import as_tool, handoff, react
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, invalidate_samples, write_eval_log
from inspect_ai.model import CompactionTrim, get_model
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.tool import ToolCall

from inif.converters.inspect_ai import from_eval_file, from_eval_log
from inif.view.notices import notices_of
from tests.chat.chats import SMOL, tagged, text_of, with_template
from tests.converters.inspect_logs import divide, reply, run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def calling(name, text="", **arguments):
    return reply(text, tool_calls=[ToolCall(f"{name}{arguments}", name, arguments)])


def agent_log(agent, *outputs, scorer=None):
    task = inspect_ai.Task([Sample("Divide", target="4", id="q")], solver=agent, scorer=scorer or includes())
    return run(task, get_model("mockllm/model", custom_outputs=outputs))


def samples_of(log):
    return from_eval_log(log, with_template("qwen3")).samples


@pytest.fixture(scope="module")
def original():
    outputs = [calling("divide", a=8, b=0), calling("submit", "Done", answer="4"), reply("GRADE: C")]
    return agent_log(react(tools=[divide()]), *outputs, scorer=model_graded_qa())


@pytest.fixture
def log(original):
    return original.model_copy(deep=True)


def test_the_last_turn_is_what_the_model_wrote_and_a_grader_has_no_sample(log):
    assert log.samples[0].messages[-1].text == "Done\n\n4"
    [sample] = samples_of(log)
    assert tagged(sample, "generated") == ["Done", '{"name": "submit", "arguments": {"answer": "4"}}']


@pytest.mark.parametrize("handed_off", [False, True])
def test_a_sub_agent_has_a_sample_with_its_own_tools(handed_off):
    helper = react(name="helper", description="Divides.", tools=[divide()])
    asking = calling("transfer_to_helper") if handed_off else calling("helper", input="8 by 2")
    outputs = [
        asking,
        calling("divide", a=8, b=2),
        calling("submit", answer="four"),
        calling("submit", answer="4"),
    ]
    parent, child = samples_of(
        agent_log(react(tools=[(handoff if handed_off else as_tool)(helper)]), *outputs)
    )
    assert (parent.id, child.id, child.metadata["context"]["agent"]) == ("q", "q_context2", "helper")
    assert ("The divisor" in text_of(parent), "The divisor" in text_of(child)) == (False, True)
    assert ('"4"' in tagged(parent, "generated")[0], '"four"' in tagged(child, "generated")[0]) == (
        True,
        True,
    )
    assert (len(parent.scores), len(child.scores)) == (1, 0)


def test_every_call_around_a_compaction_is_in_a_sample_as_it_was_sent():
    outputs = [calling("divide", f"Step{at} " + "word " * 150, a=at, b=1) for at in range(6)]
    for at, output in enumerate(outputs):
        output.usage.input_tokens = 300 + 200 * at
    agent = react(tools=[divide()], compaction=CompactionTrim(threshold=900, preserve=0.4, memory=False))
    log = agent_log(agent, *outputs, calling("submit", answer="4"))
    samples = samples_of(log)
    assert (len(samples) > 1, samples[-1].id) == (True, "q")
    seen = [
        [word for text in tagged(sample, "assistant") for word in text.split() if "Step" in word]
        for sample in samples
    ]
    calls = [
        [
            message.text.split()[0]
            for message in (*event.input, event.output.message)
            if message.text.startswith("Step")
        ]
        for event in inspect_ai.log.resolve_sample_attachments(log.samples[0], "full").events
        if event.event == "model"
    ]
    assert all(own in calls for own in seen)
    assert all(any(own[: len(call)] == call for own in seen) for call in calls)


def with_provider(log, name, **arguments):
    log.eval.model, log.eval.model_args = name, arguments
    for event in log.samples[0].events:
        if event.event == "model":
            event.model = name
            for message in event.input:
                if message.role == "tool":
                    message.content = "Half"
    return log


@pytest.mark.parametrize(
    ("model", "sent"), [("openai/gpt-4o", "Error: cannot divide by zero"), (f"hf/{SMOL}", "Half")]
)
def test_a_failed_call_is_as_its_provider_sends_it(log, model, sent):
    assert tagged(samples_of(with_provider(log, model))[0], "tool") == [sent]


def test_the_hf_providers_own_template_or_none_is_used():
    log = run(inspect_ai.Task([Sample("Hi")]), get_model("mockllm/model", custom_outputs=[reply("Yes")]))
    template = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}"
    assert (
        text_of(samples_of(with_provider(log, f"hf/{SMOL}", chat_template=template))[0])
        == "[user]Hi[assistant]Yes"
    )
    [sample] = samples_of(with_provider(log, f"hf/{SMOL}", use_chat_template=False))
    assert (text_of(sample), tagged(sample, "generated"), notices_of(sample)) == (
        "user: Hi\nYes",
        ["Yes"],
        [],
    )


def test_a_hosted_models_log_opens_on_a_named_stand_in(log):
    with pytest.warns(UserWarning, match=f"openai/gpt-4o could be loaded, so {SMOL} stands in"):
        [sample] = from_eval_log(with_provider(log, "openai/gpt-4o")).samples
    assert (len(tagged(sample, "tool_call")), "stand-in" in notices_of(sample)[0]) == (2, True)


def test_an_invalidation_is_shown(log):
    log = invalidate_samples(log, "all", ProvenanceData(author="QA", reason="wrong target"))
    assert notices_of(samples_of(log)[0])[0] == "Invalidated by QA: wrong target"


def test_a_null_metric_does_not_stop_the_samples(log, tmp_path):
    def nulled(text):
        fields = json.loads(text)
        fields["results"]["scores"][0]["metrics"]["accuracy"]["value"] = None
        return json.dumps(fields)

    for name in ("a.json", "whole.eval"):
        write_eval_log(log, tmp_path / name)
    (tmp_path / "a.json").write_text(nulled((tmp_path / "a.json").read_bytes()))
    with zipfile.ZipFile(tmp_path / "whole.eval") as whole, zipfile.ZipFile(tmp_path / "a.eval", "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, nulled(whole.read(name)) if name == "header.json" else whole.read(name))
    for name in ("a.json", "a.eval"):
        document = from_eval_file(tmp_path / name, with_template("qwen3"))
        assert tagged(document.samples[0], "generated")[0] == "Done"
        assert math.isnan(
            document.metadata.source_eval.extra["results"]["scores"][0]["metrics"]["accuracy"]["value"]
        )
