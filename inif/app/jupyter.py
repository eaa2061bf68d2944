"""The extension of Jupyter's server, behind the double click. js/src/hosts/lab is its other half.

Jupyter decides who may come in, and its contents manager which files there are.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from weakref import WeakSet

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized, ws_authenticated
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents.filemanager import FileContentsManager
from jupyter_server.utils import url_path_join
from tornado.web import HTTPError, authenticated

from inif.app.handlers import BundleHandler, TabSocket
from inif.app.served_file import ServedFile
from inif.editor.client_view import ViewOptions


class ServedFolder:
    """The files under Jupyter's root that are open. Each lasts as long as a tab or some work needs it."""

    def __init__(self, contents: FileContentsManager) -> None:
        self._contents = contents
        self._root = Path(contents.root_dir)
        self._files: WeakSet[ServedFile] = WeakSet()

    async def file_at(self, name: str) -> ServedFile:
        path = self._root / name
        # A file that has vanished under its tab must still be reached, so that it can be saved again.
        if not any(file.is_open and file.path == path for file in self._files):
            if ".." in path.parts or not path.is_relative_to(self._root):
                raise HTTPError(404)
            found = self._contents.get(name, content=False, type="file")  # type: ignore[no-untyped-call]
            await ensure_async(found)
        return self._served(path)

    async def follow_renames(self, logger: object, schema_id: str, data: Mapping[str, Any]) -> None:
        if data["action"] != "rename":
            return
        old, new = (self._root / data[key].strip("/") for key in ("source_path", "path"))
        # A file that is not open may have unsaved edits too.
        for file in {*self._files, self._served(old)}:
            if file.path.is_relative_to(old):
                file.follow_rename(new / file.path.relative_to(old))

    def _served(self, path: Path) -> ServedFile:
        found = next((file for file in self._files if file.path.resolve() == path.resolve()), None)
        self._files.add(file := found or ServedFile(path, ViewOptions()))
        return file


class _LabBundle(BundleHandler, JupyterHandler):
    @authenticated
    def get(self) -> None:  # type: ignore[override]
        super().get()


class _LabSocket(WebSocketMixin, TabSocket, JupyterHandler):
    auth_resource = "contents"

    def initialize(self, folder: ServedFolder) -> None:
        self._folder = folder

    @ws_authenticated
    @authorized
    async def get(self, name: str) -> None:
        self.file = await self._folder.file_at(name)
        # Lab marks such a file as read-only, and would not save it.
        is_protected = self.file.path.exists() and not os.access(self.file.path, os.W_OK)
        is_allowed = self.authorizer.is_authorized(self, self.current_user, "write", self.auth_resource)
        self.may_write = await ensure_async(is_allowed) and not is_protected
        await super().get()


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    contents = server.contents_manager
    if not isinstance(contents, FileContentsManager):
        server.log.warning(
            "inif cannot open files on a double click, because this server's are not on a disk"
        )
        return
    folder, base = ServedFolder(contents), url_path_join(server.base_url, "inif")
    contents.event_logger.add_listener(schema_id=contents.event_schema_id, listener=folder.follow_renames)
    routes = [(rf"{base}/app\.js", _LabBundle), (f"{base}/socket/(.+)", _LabSocket, {"folder": folder})]
    server.web_app.add_handlers(".*$", routes)  # type: ignore[no-untyped-call]
