"""Logs made by running Inspect itself, on model-written samples."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageUser,
    ContentImage,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import ToolCall, ToolError, tool

SYSTEM = "You are a careful assistant. Use a tool where one helps, and keep every reply short."
BLOB = "RW5jcnlwdGVkIHRob3VnaHRz"
PIXEL = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
DESCRIPTION = (
    "Divide one number by another, and give the quotient as a decimal. "
    "It fails for a divisor of zero, so check that first."
)


@tool
def divide():
    async def execute(a: int, b: int):
        """Divide one number by another, and give the quotient as a decimal. It fails for a divisor of zero, so check that first.

        Args:
            a: The dividend.
            b: The divisor.
        """  # noqa: E501 (Inspect moves text of this length into an attachment)
        if not b:
            raise ToolError("cannot divide by zero")
        return str(a / b)

    return execute


def reply(content, **fields):
    output = ModelOutput.from_content("mockllm", content)
    output.usage = ModelUsage(input_tokens=10, output_tokens=3, total_tokens=13)
    for name, value in fields.items():
        setattr(output.message, name, value)
    return output


def thought(text, answer, **fields):
    return [ContentReasoning(reasoning=text, **fields), ContentText(text=answer)]


def _script(messages, *_):
    question = messages[1].text
    if messages[-1].role == "tool":
        return reply(
            thought("The first call worked and the second did not.", "It is 4.0, and 8 / 0 has no value.")
        )
    if question.startswith("Divide"):
        calls = [ToolCall(f"call_{b}", "divide", {"a": 8, "b": b}) for b in (2, 0)]
        return reply(thought("Both need the tool.", ""), tool_calls=calls)
    if question.startswith("Fail"):
        raise RuntimeError("the model is unavailable")
    if question.startswith("Which"):
        return reply(thought(BLOB, "ANSWER: B", redacted=True))
    return reply(thought("", "A dot, at 10°C 🙂"))


def in_thread(action, *arguments, **options):
    """Inspect runs its own event loop, and after a browser test Playwright has this thread's."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(action, *arguments, **options).result()


def run(task, model, folder=None, **options):
    with tempfile.TemporaryDirectory() as scratch:
        [log] = in_thread(
            inspect_ai.eval, task, model=model, log_dir=str(folder or scratch), display="none", **options
        )
        return in_thread(inspect_ai.log.read_eval_log, log.location)


def varied_log(folder):
    """Tools and their errors, reasoning, choices, an image and a failed sample, in two epochs."""
    picture = ChatMessageUser(content=[ContentText(text="What is this?"), ContentImage(image=PIXEL)])
    samples = [
        Sample(
            "Divide 8 by 2, and by 0.", target="4.0", id="tools", metadata={"level": 2, "epoch": "Jurassic"}
        ),
        Sample("Which is larger? A) ant B) whale", choices=["ant", "whale"], target="B", id="choice"),
        Sample([picture], target=["pixel", "square"], id="image"),
        Sample("Fail now.", target="-", id="failure"),
    ]
    task = inspect_ai.Task(
        samples,
        solver=[system_message(SYSTEM), use_tools(divide()), generate()],
        scorer=includes(),
        config=GenerateConfig(temperature=0.5, max_tokens=50),
        name="varied",
        version=3,
        epochs=2,
        fail_on_error=False,
    )
    model = get_model("mockllm/model", custom_outputs=_script, config=GenerateConfig(temperature=0.1))
    return run(task, model, folder)
