"""An explorer in a real kernel, driven through its comm with no browser."""

import json
from contextlib import contextmanager

from jupyter_client.manager import start_new_kernel


class KernelPage:
    def __init__(self, manager, client, arguments):
        self.manager, self.client = manager, client
        client.execute(f"from inif_widget import Explorer; w = Explorer({arguments})")
        while True:
            message = client.get_iopub_msg(timeout=120)
            assert message["msg_type"] != "error", message["content"]
            if tokens := message["content"].get("data", {}).get("state", {}).get("_tokens"):
                break
        tokens, self.comm = json.loads(tokens["json"]), message["content"]["comm_id"]
        self.first_token = {"sample": tokens["sample"], "stamp": tokens["stamp"], "ranges": [[0, 1]]}

    def request(self, seq, body, **header):
        content = {"type": "request", "client": "page", "seq": seq, "body": body}
        data = {"comm_id": self.comm, "data": {"method": "custom", "content": content}}
        message = self.client.session.msg("comm_msg", data)
        message["header"].update(header)
        self.client.shell_channel.send(message)

    def next(self, kind, timeout=60):
        """The next message of this type. Raises queue.Empty if the kernel falls silent."""
        while True:
            content = self.client.get_iopub_msg(timeout=timeout)["content"].get("data", {}).get("content", {})
            if content.get("type") == kind:
                return content


@contextmanager
def kernel_page(arguments):
    manager, client = start_new_kernel(startup_timeout=120)
    try:
        yield KernelPage(manager, client, arguments)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
