"""What a server sends over its socket, beside the messages of a connection.

Each message is a text frame of JSON. Its buffers are the binary frames that came just before it.
"""

from typing import Literal, TypedDict


class WelcomeMessage(TypedDict):
    """The first message. A page that names this tab when it connects again goes on where it was."""

    type: Literal["welcome"]
    tab: str


class NoticeMessage(TypedDict):
    """Something about the file that the user must know."""

    type: Literal["notice"]
    text: str


class FailedMessage(TypedDict):
    """The file could not be opened. The socket closes after it."""

    type: Literal["failed"]
    error: str


SocketMessage = WelcomeMessage | NoticeMessage | FailedMessage
