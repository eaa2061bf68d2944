"""Hands over each page's requests once and in order, however they arrive."""

from dataclasses import dataclass, field

from inif.editor.protocol.messages import ReplyMessage
from inif.editor.protocol.requests import Request

Reply = tuple[ReplyMessage, list[bytes]]

_REMEMBERED_REPLIES = 500
_MAX_HELD = 10_000
_LISTED_CLIENTS = 32


@dataclass
class _Sender:
    handled: int = 0
    held: dict[int, Request] = field(default_factory=dict)
    replies: dict[int, Reply] = field(default_factory=dict)


class Inbox:
    def __init__(self) -> None:
        self._senders: dict[str, _Sender] = {}
        self._in_hand: Request | None = None

    @property
    def handled(self) -> dict[str, int]:
        """How far the most recent pages have got."""
        return {name: sender.handled for name, sender in list(self._senders.items())[-_LISTED_CLIENTS:]}

    def add(self, request: Request) -> bool:
        """Returns False for one that has been handled before. One that is early waits for its turn."""
        sender = self._senders[request.client] = self._senders.pop(request.client, _Sender())
        if 0 < request.seq - sender.handled <= _MAX_HELD:
            sender.held.setdefault(request.seq, request)
        return request.seq > sender.handled

    def due(self) -> Request | None:
        """The next request, which stays the same until it is finished."""
        waiting = (sender.held.get(sender.handled + 1) for sender in self._senders.values())
        self._in_hand = self._in_hand or next(filter(None, waiting), None)
        return self._in_hand

    def is_in_hand(self, request: Request) -> bool:
        return self._in_hand is request

    def finish(self, request: Request) -> None:
        sender, self._in_hand = self._senders[request.client], None
        del sender.held[request.seq]
        sender.handled = request.seq

    def remember(self, request: Request, reply: Reply) -> None:
        replies = self._senders[request.client].replies
        replies[request.seq] = reply
        replies.pop(request.seq - _REMEMBERED_REPLIES, None)

    def reply_to(self, request: Request) -> Reply | None:
        return self._senders[request.client].replies.get(request.seq)
