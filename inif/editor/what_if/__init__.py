"""The explorer's experiments: interventions, patching and branches.

What is set up is in the sample's metadata, so it is undone, journalled and saved like any edit. What comes
of it is computed on copies when the page asks, and never reaches the document's own lens or logprobs.
"""
