"""The chat in a record or a request, with the system prompt and the tools that stand beside it."""

from typing import Any

from inif.chat.messages import Chat
from inif.chat.reading import decoded, is_chat, read_chat, read_messages, read_tools

CHAT_KEYS = ("messages", "conversations", "conversation", "history", "contents")
_SYSTEM_KEYS = ("system", "system_prompt", "system_message", "systemInstruction", "system_instruction")


def take_chat(record: dict[str, Any]) -> Chat | None:
    if record.get("messages") not in (None, ""):
        return with_settings(read_chat(record.pop("messages")), record)
    # A record with a text is that text, whatever else it holds.
    for key in () if isinstance(record.get("text"), str) else CHAT_KEYS:
        if is_chat(messages := decoded(record.get(key))):
            del record[key]
            return with_settings(read_chat(messages), record)
    return None


def with_settings(chat: Chat, record: dict[str, Any]) -> Chat:
    chat.tools = read_tools(record.pop("tools", None)) or read_tools(record.pop("functions", None), wrap=True)
    key = next((key for key in _SYSTEM_KEYS if record.get(key)), None)
    if key and not any(message.speaker == "system" for message in chat.messages[:1]):
        given = record.pop(key)
        content = given["parts"] if isinstance(given, dict) and "parts" in given else given
        chat.messages[:0] = read_messages({"role": "system", "content": content})
        chat.is_pair = False
    return chat
