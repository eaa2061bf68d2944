"""Tab offers what users need, in IPython's own completer."""

import pytest
from IPython.core.completer import IPCompleter, provisionalcompleter

import inif

HIDDEN = {
    *("assemble", "replaced", "expand_touched", "expand_refs", "follow", "write_extra", "add_ranges"),
    *("bound_samples", "change_log", "check", "columns", "scope", "lend", "watchers"),
    *("dict", "json", "parse_obj", "schema_json", "update_forward_refs", "model_post_init"),
}


@pytest.mark.parametrize("use_jedi", [True, False])
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("doc", {"samples", "find", "save", "model_dump"}),
        ("sample", {"annotate", "annotations", "metadata", "tokens", "add_span", "get_extras"}),
        ("tokens", {"append", "sort"}),
        ("token", {"token", "set_extra", "logprob"}),
        ("text", {"value", "children"}),
        ("sequence", {"tokens", "n_tokens"}),
    ],
)
def test_internals_are_not_offered(name, wanted, use_jedi):
    doc = inif.example()
    sample = doc.samples[0]
    token = next(token for token in sample.tokens if token.has_extra("logprob"))
    namespace = {"doc": doc, "sample": sample, "tokens": sample.tokens, "token": token}
    completer = IPCompleter(namespace=namespace | {"text": sample.texts[0], "sequence": doc.sequences[0]})
    completer.use_jedi = use_jedi
    completer.disable_matchers = ["IPCompleter.magic_matcher", "IPCompleter.custom_completer_matcher"]
    with provisionalcompleter():
        offered = {it.text.rpartition(".")[2] for it in completer.completions(f"{name}.", len(name) + 1)}
    assert (wanted - offered, offered & HIDDEN) == (set(), set())
