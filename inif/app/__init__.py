"""The editor without a notebook: the server of `inif open`, and the extension of Jupyter's server.

Both give a `ServedFile` to the same socket handler, and serve the same front end.
"""
