"""Keeping the secrets that a run was configured with out of a document, which is made to be shared.

A secret shows by the name that it is stored under, or by its own shape. Names that end in "key" or
"token" are as often innocent (`answer_key`, `eos_token`), so for those the value has a say.
"""

import re
from functools import lru_cache
from typing import Any

REDACTED = "<redacted>"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SERVICES = (
    "api|access|auth|secret|private|session|refresh|bearer|subscription|account|app|client|service|license"
    "|master|admin|oauth|sas|hf|hub|huggingface|openai|anthropic|azure|aws|google|gemini|github|wandb"
)
_API_SECRET = re.compile(
    rf"\b(?:(?:{_SERVICES}) ?(?:keys?|token|secrets?)|(?:api|access|auth|hf) tokens|authorization)\b"
)
_OTHER_SECRET = re.compile(
    r"(?:\b(?:auth|pwd|bearer|sig|signature|token|cookies?|creds)|pass(?:word|wd|phrase)s?|secrets?|credentials?)$"
)
_KEY_OR_TOKEN = re.compile(r"\b(?:key|token)$")
_INNOCENT_NAME = re.compile(
    r"\b(?:answer|bos|eos|pad|unk|sep|cls|mask|stop|start|end|target|label|cache|sort|public|next|first|last)"
    r" (?:key|token)$|\b(?:env|var|name|file|path|url|type|count|limit|header)$"
)
_ANY_VALUE, _ANY_TEXT = re.compile(""), re.compile(".", re.DOTALL)
# Not something short, a word, a number, a special token or a phrase.
_KEY_LIKE = re.compile(r"(?!(?:.{0,5}|[A-Z]?[a-z_.]{,24}|[\d.]{,9}|[<\[].*[>\]]|.*\s.*)\Z)", re.DOTALL)

_KNOWN_SHAPE = re.compile(
    r"(?<![\w-])(?:sk-(?=[\w-]*\d)[\w-]{20,}|(?:hf|gsk|gh[pousr])_[A-Za-z0-9]{30,}|AIza[\w-]{35}|AKIA[A-Z0-9]{16})"
    r"|(?<=Bearer )(?=[\w.~+/-]*[\dA-Z])[\w.~+/=-]{6,}"
)
# A text with none of these cannot match the three patterns around them, which are far slower.
_SIGNS = ("=", '"', "'", "://", "--", "sk-", "_", "AIza", "AKIA", "Bearer ")
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{,256}:)[^\s/]{1,256}(?=@)|(://)[\w-]{20,256}(?=@)")
# As in a query string, lm-eval's model arguments, a command line, or JSON that is stored as text.
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])(?:(?P<flag>--[\w-]+)[ ]+(?!-)|(?P<name>[\w-]+)(?:=|\\?["']\s*:\s*\[?(?=\\?["'])))"""
    r"""(?P<quote>\\?["'])?(?=(?P<value>(?(quote)[^"'\\]{1,4096}|[^\s,;&"']{1,4096})))"""
)


def without_credentials(settings: Any, *, is_data: bool = False, name: str = "") -> Any:
    """A copy of plain settings, with `REDACTED` in place of each secret.

    In `is_data`, such as a sample's metadata, a password may be the very subject, so only API keys go.
    """
    if isinstance(settings, dict):
        # Whatever lies under a name such as `api_keys` is a secret, under whichever name of its own.
        inherited = name if _is_secret(name, "", is_data) else ""
        labelled = {"value": settings["name"]} if isinstance(settings.get("name"), str) else {}
        return {
            key: without_credentials(value, is_data=is_data, name=inherited or labelled.get(key, str(key)))
            for key, value in settings.items()
        }
    if isinstance(settings, list):
        # A flag or a header's name can stand just before its value.
        labels = [item if isinstance(item, str) and _is_label(item, settings) else name for item in settings]
        return [
            without_credentials(item, is_data=is_data, name=label)
            for item, label in zip(settings, [name, *labels], strict=False)
        ]
    if isinstance(settings, str) and settings:
        return REDACTED if _is_secret(name, settings, is_data) else _scrubbed(settings, is_data)
    is_pin = type(settings) is int and not is_data and _words(name).endswith("password")
    return REDACTED if is_pin else settings


def with_reports_redacted(fields: dict[str, Any]) -> dict[str, Any]:
    """A sample's fields, without the keys that a harness or a failed request wrote into some of them."""
    reports = {key: fields[key] for key in ("error", "metadata", "scores") if fields.get(key)}
    return fields | dict(without_credentials(reports, is_data=True))


def _is_label(item: str, items: list[Any]) -> bool:
    return (item.startswith("--") or len(items) == 2) and len(item) < 40 and _is_secret(item, "", True)


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def _is_secret(name: str, value: str, is_data: bool) -> bool:
    secrets = _secret_values(name, is_data)
    return bool(secrets and secrets.match(value))


@lru_cache(maxsize=1024)
def _secret_values(name: str, is_data: bool) -> re.Pattern[str] | None:
    """Which values are secrets under this name. The empty value stands for a dict."""
    words = _words(name)
    if _INNOCENT_NAME.search(words):
        return None
    if _API_SECRET.search(words):
        return _ANY_VALUE
    if is_data:
        return None
    if words == "token":
        return _ANY_TEXT
    if _KEY_OR_TOKEN.search(words):
        return _KEY_LIKE
    return _ANY_VALUE if _OTHER_SECRET.search(words) else None


def _scrubbed(text: str, is_data: bool) -> str:
    if not any(sign in text for sign in _SIGNS):
        return text
    text = _URL_PASSWORD.sub(rf"\1\2{REDACTED}", _KNOWN_SHAPE.sub(REDACTED, text))
    pieces: list[str] = []
    cursor = 0
    for found in _ASSIGNMENT.finditer(text):
        if found.start() >= cursor and _is_secret(found["flag"] or found["name"], found["value"], is_data):
            pieces += (text[cursor : found.start("value")], REDACTED)
            cursor = found.end("value")
    return "".join(pieces) + text[cursor:]
