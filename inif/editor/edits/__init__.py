"""Edits as data, and all that reads them: applying, undo and scripts.

A new kind of edit needs a request in a module of protocol/ and a function in planning.py. It gets undo, the
journal and its script from the changes that it is made of. If those cannot express it, add one to changes.py.
"""
