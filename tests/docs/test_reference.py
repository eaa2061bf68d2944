"""What Shift+Tab shows is complete and true, and docs/reference.md says the same."""

import doctest
import inspect

import pytest

import inif
from scripts.make_reference import PAGE, parsed, reference
from scripts.public_api import entries, parameters

ENTRIES = {entry.name: entry for entry in entries()}
WITH_EXAMPLES = [name for name, entry in ENTRIES.items() if ">>> " in (entry.value.__doc__ or "")]
MAIN_VERBS = """
    Explorer example InifDocument.load InifDocument.save InifDocument.find InifDocument.save_html
    InifDocument.tag_by_regex Sample.annotate Sample.add_span Sample.set_extras Sample.get_extras Hits.tag
    from_texts from_token_ids add_logprobs add_logit_lens load_model compare tabulate run AnalysisStore.select
"""


def faults_of(entry):
    text = parsed(entry)
    if not text.short_description:
        yield "no summary"
    described = {it.arg_name.lstrip("*") for it in text.params}
    if not inspect.isclass(entry.value):
        names = {parameter.name for parameter in parameters(entry)}
        yield from (f"argument {name}" for name in sorted(names ^ described))
        result = inspect.signature(entry.value).return_annotation
        if result not in (None, "None") and not entry.is_property and not text.returns:
            yield "no result"
    elif any(it.args[0] == "param" for it in text.params):
        names = {it.name for it in parameters(entry) if it.kind is not it.VAR_KEYWORD}
        yield from (f"argument {name}" for name in sorted(names - described))


def test_every_public_callable_describes_its_arguments_and_its_result():
    faults = [f"{name}: {fault}" for name, entry in ENTRIES.items() for fault in faults_of(entry)]
    assert faults == []


def test_the_main_verbs_have_examples():
    assert set(MAIN_VERBS.split()) - set(WITH_EXAMPLES) == set()


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_gives_what_it_shows(name):
    example = doctest.DocTestParser().get_doctest(ENTRIES[name].value.__doc__, {"inif": inif}, name, None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example).failed == 0


def test_the_page_is_not_stale():
    assert PAGE.read_text("utf-8") == reference(), "run `make reference`"
