"""Any series of operations gives the same result as it does on a plain list of tokens."""

import copy
import pickle
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from inif import InifDocument, TokenOrSeqRef
from inif.base.values import same
from tests.builders import document, json_values

# Not a model's values, which go with the token that they are about.
extra_keys = st.sampled_from(["score", "p", 'a "key"'])
letters = st.sampled_from("abc")
which = st.integers(0, 1)
places = st.integers(0, 40)
bounds = st.none() | st.integers(-14, 14)
tag_names = st.sampled_from(["x", "y"])


@dataclass
class Plain:
    token: str
    extras: dict = field(default_factory=dict)
    tags: set = field(default_factory=set)
    held: TokenOrSeqRef | None = None


def new_token(letter):
    return Plain(letter, held=TokenOrSeqRef(token=letter, id=ord(letter)))


def dumped(model):
    return [{"token": plain.token, "id": ord(plain.token), **plain.extras} for plain in model]


class Machine(RuleBasedStateMachine):
    @initialize(texts=st.tuples(st.text("abc", max_size=4), st.text("abc", max_size=4)))
    def start(self, texts):
        texts = [f"abcab{text}bcca" for text in texts]
        self.doc = document(*texts).deduplicate_sequences(3)
        self.models = [list(map(Plain, text)) for text in texts]
        self.left_behind = []

    def pick(self, number):
        return self.doc.samples[number], self.models[number]

    def move_to(self, doc):
        """Go on with a copy, and keep checking that the original stays as it was."""
        self.left_behind = [*self.left_behind[-1:], (self.doc, self.doc.to_dict())]
        self.doc = doc
        for model in self.models:
            for plain in model:
                plain.held = None

    def as_list(self, number):
        """On a flat sample without tags. tests/tokens/test_splices.py has those that follow list edits."""
        made, model = self.pick(number)
        for position in range(len(model)):
            if made.position_map().ref_at(position) is not None:
                made.materialize_position(position)
        made.annotations.clear()
        for plain in model:
            plain.tags.clear()
        return made.tokens, model

    @rule(number=which, at=st.integers(-20, 20), letter=letters)
    def insert(self, number, at, letter):
        tokens, model = self.as_list(number)
        model.insert(at, plain := new_token(letter))
        tokens.insert(at, plain.held)

    @rule(number=which, start=bounds, stop=bounds, step=st.sampled_from([None, 3, -2]))
    def delete(self, number, start, stop, step):
        tokens, model = self.as_list(number)
        del tokens[start:stop:step], model[start:stop:step]

    @rule(number=which, start=bounds, stop=bounds, text=st.text("abc", max_size=5))
    def splice(self, number, start, stop, text):
        tokens, model = self.as_list(number)
        model[start:stop] = new = list(map(new_token, text))
        tokens[start:stop] = [plain.held for plain in new]

    @rule(number=which, one=places, other=places)
    def swap(self, number, one, other):
        for items in self.as_list(number):
            if items:
                i, j = one % len(items), other % len(items)
                items[i], items[j] = items[j], items[i]

    @rule(number=which)
    def reverse_and_rotate(self, number):
        for items in self.as_list(number):
            items.reverse()
            if items:
                items.append(items.pop(0))

    @rule(number=which, at=places)
    def hold(self, number, at):
        made, model = self.pick(number)
        if model:
            plain, (_, token) = model[at % len(model)], made.materialize_position(at % len(model))
            assert plain.held is None or plain.held is token
            plain.held = token

    @rule(key=extra_keys, value=json_values, letter=st.none() | letters)
    def write_to_held_tokens(self, key, value, letter):
        for plain in [plain for model in self.models for plain in model if plain.held][::2]:
            plain.held.set_extra(key, value)
            plain.extras[key] = value
            if letter:
                plain.token = plain.held.token = letter
                plain.held.id = ord(letter)

    @rule(number=which, key=extra_keys, values=st.dictionaries(places, json_values | st.floats(), max_size=4))
    def set_extras(self, number, key, values):
        made, model = self.pick(number)
        values = {at: value for at, value in values.items() if at < len(model)}
        made.set_extras(key, list(values.values()), list(values))
        for at, value in values.items():
            model[at].extras[key] = value

    @rule(number=which, key=extra_keys, step=st.integers(1, 3))
    def remove_extras(self, number, key, step):
        made, model = self.pick(number)
        made.remove_extras(key, slice(None, None, step))
        for plain in model[::step]:
            plain.extras.pop(key, None)

    @rule(pattern=st.sampled_from(["aa", "cc", "c$", "bb?a"]), name=tag_names, add=st.booleans())
    def tag(self, pattern, name, add):
        if add:
            self.doc.tag_by_text_regex(pattern, name)
        else:
            self.doc.find(regex=pattern).untag(name)
        for model in self.models:
            for match in re.finditer(pattern, "".join(plain.token for plain in model)):
                for plain in model[match.start() : match.end()]:
                    (plain.tags.add if add else plain.tags.discard)(name)

    @rule(key=extra_keys, name=tag_names)
    def tag_by_predicate(self, key, name):
        self.doc.tag_by_predicate(lambda token: token.has_extra(key), name)
        for plain in (plain for model in self.models for plain in model if key in plain.extras):
            plain.tags.add(name)

    @rule(min_length=st.integers(1, 4))
    def deduplicate(self, min_length):
        self.move_to(self.doc.deduplicate_sequences(min_length))

    @rule(
        make=st.sampled_from(
            [
                copy.deepcopy,
                InifDocument.expand_sequences,
                lambda doc: pickle.loads(pickle.dumps(doc)),
                lambda doc: doc.subset(lambda made: True),
                lambda doc: InifDocument.model_validate(doc.model_dump()),
            ]
        )
    )
    def duplicate(self, make):
        self.move_to(make(self.doc))

    @rule(name=st.sampled_from(["a.json", "a.inif", "a.json.zst"]), compact=st.booleans())
    def save_and_load(self, name, compact):
        with tempfile.TemporaryDirectory() as folder:
            self.doc.save(Path(folder, name), compact=compact)
            loaded = InifDocument.load(Path(folder, name))
        assert loaded == self.doc
        self.move_to(loaded)

    @invariant()
    def agrees(self):
        for made, model in zip(
            self.doc.expand_sequences().to_dict(False)["samples"], self.models, strict=True
        ):
            assert same(made["tokens"], dumped(model))
            tags = [set() for _ in model]
            for tag in made["annotations"]:
                for at in (at for start, end in tag["ranges"] for at in range(start, end)):
                    tags[at].add(tag["name"])
            assert tags == [plain.tags for plain in model]
            assert all(same(plain.held.extras.copy(), plain.extras) for plain in model if plain.held)
        assert all(same(doc.to_dict(), before) for doc, before in self.left_behind)


TestMachine = Machine.TestCase
TestMachine.settings = settings(max_examples=80, stateful_step_count=25)
