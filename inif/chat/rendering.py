"""A chat as text: through its tokenizer's template, or in a plain layout where that cannot be done."""

from contextlib import suppress
from enum import Enum, auto
from typing import Any

from inif.chat.last_turn import LastTurn
from inif.chat.layout import Rendering, as_lines, laid_out
from inif.chat.messages import Chat
from inif.chat.template import Template, TemplateRefusal

NO_TEMPLATE = "the tokenizer has no chat template"


class Manner(Enum):
    """Converting is faithful. Tokens that were made elsewhere may have been made in any of these ways."""

    FAITHFUL = auto()
    """The template's render, unless that is not what the model saw and wrote in the last turn."""
    TEMPLATE_ONLY = auto()
    """The template's render of the messages as they were given."""
    AS_WRITTEN = auto()
    """The generation prompt, and the last answer's own text."""


class Renderer:
    def __init__(
        self, tokenizer: Any, template_options: dict[str, Any] | None = None, manner: Manner = Manner.FAITHFUL
    ) -> None:
        self._template = Template(tokenizer, template_options, as_given=manner is Manner.TEMPLATE_ONLY)
        self._manner = manner

    def render(self, chat: Chat) -> Rendering:
        if chat.verbatim or not chat.messages or (chat.is_pair and not self._template.source):
            return laid_out(chat)
        if not self._template.source:
            return laid_out(as_lines(chat), NO_TEMPLATE)
        try:
            whole = self._template.render(chat)
        except TemplateRefusal as refusal:
            return self._with_last_turn(chat, None) or laid_out(
                as_lines(chat), f"the chat template failed: {refusal}"
            )
        return self._with_last_turn(chat, whole) or whole

    def _with_last_turn(self, chat: Chat, whole: Rendering | None) -> Rendering | None:
        """None where the template's own render is the one to use."""
        options = self._template.options
        if (
            self._manner is Manner.TEMPLATE_ONLY
            or options.get("add_generation_prompt")
            or options.get("continue_final_message")
            or len(chat.messages) < 2
            or chat.messages[-1].speaker != "assistant"
            or chat.messages[-2].speaker == "assistant"
        ):
            return None
        turn, as_written = LastTurn(self._template, chat), self._manner is Manner.AS_WRITTEN
        with suppress(TemplateRefusal):
            if as_written or not (whole and turn.is_kept_in(whole)):
                return turn.render(as_written=as_written)
        return None
