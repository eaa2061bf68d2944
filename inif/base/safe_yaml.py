"""Reading plain values from YAML."""

from typing import Any

from inif.base.optional import require

_MAX_VALUES = 100_000


def parsed(text: bytes | str) -> Any:
    """Plain values from YAML, in which no key is given twice."""
    yaml = require("yaml", extra="store")
    try:
        loader = yaml.SafeLoader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _check_nodes(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise ValueError(f"it is not YAML in UTF-8 ({str(error).splitlines()[0]})") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _check_nodes(root: Any) -> None:
    """PyYAML keeps the last of two equal keys in silence, and aliases can stand for billions of values."""
    pending = [root]
    for _ in range(_MAX_VALUES):
        if not pending:
            return
        node = pending.pop()
        if node.id == "sequence":
            pending += node.value
        elif node.id == "mapping":
            seen = set()
            for key, value in node.value:
                if key.id != "scalar" or key.value in seen:
                    problem = (
                        f"{key.value!r} is given twice" if key.id == "scalar" else "a key must be a name"
                    )
                    raise ValueError(f"line {key.start_mark.line + 1}: {problem}")
                seen.add(key.value)
                pending.append(value)
        if len(pending) > _MAX_VALUES:
            break
    raise ValueError(f"it has more than {_MAX_VALUES:,} values, with its aliases written out")
