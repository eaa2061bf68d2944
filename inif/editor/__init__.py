"""One open document: requests, edits, undo, the journal and saving. It imports nothing of Jupyter.

An `Editor` holds the document, and is shared by all who have it open. Each client has a `ClientView` of
it, and a `Connection` that takes the client's messages and sends it others. That is all a host needs:

    editor, path = open_editor("run.inif")
    connection = Connection(ClientView(editor, ViewOptions(path=path)), send)
    connection.sync()
    connection.receive(message)
"""
