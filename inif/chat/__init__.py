"""Messages in, ranges out: where a chat template puts each part of a conversation."""
