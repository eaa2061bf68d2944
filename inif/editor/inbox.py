"""Hands over each browser's requests once and in order, however they arrive."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from inif.editor.messages import Request
from inif.view.wire import Payload

Reply = tuple[Payload, list[bytes]]

_REMEMBERED_REPLIES = 500
_MAX_HELD = 10_000
_LISTED_CLIENTS = 32


@dataclass
class _Client:
    handled: int = 0
    held: dict[int, Request] = field(default_factory=dict)
    replies: dict[int, Reply] = field(default_factory=dict)


class Inbox:
    def __init__(self) -> None:
        self._clients: dict[str, _Client] = {}

    @property
    def handled(self) -> dict[str, int]:
        """How far the most recent browsers have got."""
        return {name: client.handled for name, client in list(self._clients.items())[-_LISTED_CLIENTS:]}

    def is_repeat(self, request: Request) -> bool:
        client = self._clients.get(request.client)
        return client is not None and request.seq <= client.handled

    def reply_to(self, request: Request) -> Reply | None:
        return self._clients[request.client].replies.get(request.seq)

    def remember(self, request: Request, reply: Reply) -> None:
        replies = self._clients[request.client].replies
        replies[request.seq] = reply
        replies.pop(request.seq - _REMEMBERED_REPLIES, None)

    def due(self, request: Request) -> Iterator[Request]:
        """Take a new request, and yield those whose turn has come. One that is early waits."""
        client = self._clients[request.client] = self._clients.pop(request.client, _Client())
        if request.seq - client.handled <= _MAX_HELD:
            client.held[request.seq] = request
        while ready := client.held.pop(client.handled + 1, None):
            client.handled += 1
            yield ready
