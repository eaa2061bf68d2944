"""The messages that a connection sends. Where one has `json`, its arrays are in the message's buffers."""

from typing import Literal, NotRequired, TypedDict


class PartPayload(TypedDict):
    json: str
    buffers: int
    """How many of the message's buffers are its own. They are in the order of the parts."""


class PartsMessage(TypedDict):
    """The parts that have changed. A widget turns this into an update of its traits."""

    type: Literal["parts"]
    parts: dict[str, PartPayload]


class BulkMessage(TypedDict):
    """A large value, for which a part has only the head and this id."""

    type: Literal["bulk"]
    id: str
    json: str


class ReplyMessage(TypedDict):
    type: Literal["reply"]
    client: str
    seq: int
    version: int
    """That of the parts which show the request's effect."""
    json: str
    error: NotRequired[str]


class ProgressPayload(TypedDict):
    """How far a long job has come. With no total, that is unknown."""

    task: str
    done: int
    total: int


class ProgressMessage(TypedDict):
    type: Literal["progress"]
    progress: ProgressPayload | None


class PongMessage(TypedDict):
    type: Literal["pong"]
    client: str
    sent: int
    version: int
    progress: ProgressPayload | None


class RefusedMessage(TypedDict):
    """For a message that could not be read, and so has nobody to reply to."""

    type: Literal["refused"]
    error: str


Outgoing = PartsMessage | BulkMessage | ReplyMessage | ProgressMessage | PongMessage | RefusedMessage
