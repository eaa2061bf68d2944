import numpy as np

from inif import Sample


def sample_of(length, name="a", first=0):
    return Sample(id=name, tokens=[{"token": f" t{at}", "id": at} for at in range(first, first + length)])


def assert_same(read, written):
    """Bit for bit, with the same shapes, types and order of keys."""
    if hasattr(written, "keys"):
        assert list(read) == list(written)
        for key in written:
            assert_same(read[key], written[key])
    elif isinstance(written, np.ndarray) and written.dtype != object:
        read = np.asarray(read)
        assert (read.dtype, read.shape, read.tobytes()) == (written.dtype, written.shape, written.tobytes())
    else:
        assert read == (written.tolist() if isinstance(written, np.ndarray) else written)
