"""How a value of a lens is written, as in `lens.kl(3)`, `other.depth` or `lens.rank(8, " Paris")`."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

from inif.lens.lens import KEY, LAST
from inif.lens.measures import DEPTH, MEASURES, OF_ALL_LAYERS, TOP, TRACKED_MEASURES, OwnTarget, Wanted
from inif.search.setting import Reads
from inif.search.syntax import Syntax

LENS_VALUES = tuple(dict.fromkeys([TOP, *MEASURES, *TRACKED_MEASURES]))
USUAL_NAME = "lens"


class LensCall(NamedTuple):
    key: str
    """The extra, or the lens of the store."""
    name: str
    layer: int | None = None
    """None is the last layer, or each in turn."""
    tokens: tuple[Wanted, ...] = ()


def usage(holder: str, name: str) -> str:
    count, _ = TRACKED_MEASURES.get(name, (0, None))
    tokens = ['" word"', "target"][:count]
    forms = [["layer"]] * (name == TOP or name in MEASURES)
    forms += [["layer"] * (name not in OF_ALL_LAYERS) + tokens] * bool(tokens)
    return " or ".join(f"{holder}.{name}({', '.join(form)})" for form in forms)


def completions(keys: Iterable[str]) -> list[str]:
    """Every value of the lenses of these names. Those that take arguments end in a bracket."""
    holders = sorted(filter(str.isidentifier, keys))
    return [f"{holder}.{name}" + "(" * (name != DEPTH) for holder in holders for name in LENS_VALUES]


def lens_call(node: ast.expr, syntax: Syntax, reads: Reads) -> LensCall | None:
    """None if the node is something else."""
    match named := node.func if isinstance(node, ast.Call) else node:
        case ast.Attribute(ast.Name(key) as holder, name) if name in LENS_VALUES:
            if key == USUAL_NAME:
                key = KEY
            elif key not in reads.stored_lenses and not reads.names.in_document("extra", key):
                names = [USUAL_NAME, *reads.stored_lenses, *reads.names.known("extra")]
                spellings = {it: it if it.isidentifier() else f"extra({it!r})" for it in names}
                raise syntax.unknown("lens", key, spellings, holder)
        case ast.Attribute(ast.Call(ast.Name("extra"), [ast.Constant(str(key))], []) as holder, name) if (
            name in LENS_VALUES
        ):
            pass
        case _:
            return None
    if name == DEPTH and isinstance(node, ast.Call):
        raise syntax.error(f"write {ast.unparse(named)} without brackets", node)
    call = (
        _with_arguments(LensCall(key, name), node, syntax)
        if isinstance(node, ast.Call)
        else LensCall(key, name)
    )
    if call is None or not (call.tokens or name == TOP or name in MEASURES):
        raise syntax.error(f"write {usage(ast.unparse(holder), name)}", node)
    return call


def _with_arguments(call: LensCall, node: ast.Call, syntax: Syntax) -> LensCall | None:
    """None if they do not fit."""
    given = [
        OwnTarget.TARGET
        if isinstance(it, ast.Name) and it.id == OwnTarget.TARGET.value
        else syntax.literal(it)
        for it in node.args
    ]
    if node.keywords or not {int, str, OwnTarget}.issuperset(map(type, given)):
        return None
    count, _ = TRACKED_MEASURES.get(call.name, (0, None))
    has_layers = call.name not in OF_ALL_LAYERS
    # A number is the layer where one can stand, and otherwise an id.
    match given:
        case []:
            return call._replace(layer=LAST)
        case [int(layer), *tokens] if has_layers and len(tokens) in (0, count):
            return call._replace(layer=layer, tokens=tuple(tokens))
        case [first, *_] if len(given) == count and not (has_layers and isinstance(first, int)):
            return call._replace(tokens=tuple(given))
    return None
