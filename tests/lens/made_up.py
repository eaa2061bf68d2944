"""Lenses from made-up logits, whose right values are plain to work out."""

import numpy as np

from inif.lens.predictions import Predictions, TrackedPredictions
from inif.lens.targets import target_checksum
from inif.tokens.extra_column import Column


def label(token_id):
    return f" w{token_id}"


def logprobs_of(count, layers=4, vocabulary=12, seed=0, spread=3):
    logits = np.random.default_rng(seed).normal(0, spread, (count, layers, vocabulary))
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def ranks_of(logprobs):
    return (-logprobs).argsort(axis=-1).argsort(axis=-1) + 1


def predictions(logprobs, top_k=3, track=(), target=None):
    """The next token is always id 0, and the last position has none."""
    count, layers, _ = logprobs.shape
    top = (-logprobs).argsort(axis=-1)[..., :top_k]
    probs, ranks, short = np.exp(logprobs), ranks_of(logprobs), logprobs.astype(np.float32)
    ids = np.array([*track, *([] if target is None else [target])], int)
    checksums = np.array([0] * len(track) + [target_checksum(f"w{target}")] * (target is not None), int)
    tracked = TrackedPredictions(ids, checksums, short[..., ids], ranks[..., ids])
    return Predictions(
        top,
        np.take_along_axis(short, top, -1),
        np.take_along_axis(short, top.reshape(count, 1, -1).repeat(layers, 1), -1),
        -(probs * logprobs).sum(-1).astype(np.float32),
        (probs[:, -1:] * (logprobs[:, -1:] - logprobs)).sum(-1).astype(np.float32),
        ranks[..., 0] * (np.arange(count) < count - 1)[:, None],
        short[..., 0],
        tracked if len(ids) else None,
    )


def column_of(logprobs, layers=None, **options):
    values = predictions(logprobs, **options).packed(layers or range(logprobs.shape[1]), label)
    return Column(np.arange(len(values)), np.fromiter(values, object))


def store_of(doc, path, *keys):
    """A store with the lenses that the samples have under these names."""
    from inif.analysis import get_op, write_store
    from inif.analysis.store.lens import lens_cells, lens_schema

    def values_of(sample, key):
        return sample.expanded_columns().extras[key]

    schema = {}
    for key in keys:
        layers, top_k, tracked = values_of(doc.samples[0], key).values[0].layout
        sizes = {"layer": len(layers), "rank": top_k, "tracked": tracked}
        for name, column in lens_schema(get_op("lens").output_schema, key, is_tracking=tracked > 0).items():
            labels = {"layer": layers} if "layer" in column.axes else {}
            schema[name] = column.sized(sizes).replaced(labels=labels)

    def row(sample):
        cells = {"positions": values_of(sample, keys[0]).positions}
        for key in keys:
            cells |= lens_cells(values_of(sample, key).values.tolist(), key)
        return sample, cells

    return write_store(path, schema, map(row, doc.samples))


def add_lens(sample, key="logit_lens", seed=0, spread=3, layers=None, **options):
    """Returns the log-probabilities, as [position, layer, id]."""
    logprobs = logprobs_of(len(sample.expanded_columns()), len(layers or range(4)), seed=seed, spread=spread)
    column = column_of(logprobs, layers, **options)
    sample.write_extra(key, column.positions, column)
    return logprobs
