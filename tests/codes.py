"""The error and notice codes that the sources can raise."""

import ast
import re
from collections import defaultdict
from functools import cache

from tests.support import ROOT

_PACKAGE = ROOT / "backend" / "strandline"
_CODE = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


@cache
def codes_by_folder():
    """For each area's folder, and for `shared`, the codes that are written in it."""
    trees = {path: ast.parse(path.read_text()) for path in _PACKAGE.rglob("*.py")}
    found = defaultdict(set)
    for path, tree in trees.items():
        first, second, *_ = (*path.relative_to(_PACKAGE).parts, "")
        found[second if first == "analyses" else "shared"] |= codes_in(tree)
    for path in (ROOT / "frontend" / "src").rglob("*.ts*"):
        found["shared"] |= set(re.findall(r'\bcode: "([\w-]+)"', path.read_text()))
    return found


def codes_in(tree):
    """What is passed as `code`. Where that is a variable, all hyphenated words that the function has at hand."""
    places = {"notify": 0, "Notice": 0} | dict(filter(None, map(_place_of_code, ast.walk(tree))))
    constants = {node.targets[0].id: node.value for node in tree.body if _is_constant(node)}
    found = set()
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Module)):
        for given in _given_codes(function, places):
            found |= _written(given)
            if isinstance(given, ast.Name) and _is_local(given.id, function):
                named = [constants.get(node.id) for node in ast.walk(function) if isinstance(node, ast.Name)]
                nodes = [node for part in (function, *filter(None, named)) for node in ast.walk(part)]
                found |= {word for node in nodes if isinstance(node, ast.Tuple | ast.Dict) for word in _listed(node)}
                found |= {word for node in nodes if _assigns(node, given.id) for word in _written(node.value)}
    return found


def _place_of_code(node):
    if isinstance(node, ast.FunctionDef):
        names = [argument.arg for argument in node.args.args if argument.arg != "self"]
    elif isinstance(node, ast.ClassDef):
        names = [field.target.id for field in node.body if isinstance(field, ast.AnnAssign)]
    else:
        return None
    return (node.name, names.index("code")) if "code" in names else None


def _given_codes(function, places):
    for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
        yield from (keyword.value for keyword in call.keywords if keyword.arg == "code")
        if (at := places.get(getattr(call.func, "id", getattr(call.func, "attr", "")))) is not None:
            yield from call.args[at : at + 1]


def _is_constant(node):
    return isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)


def _assigns(node, name):
    return _is_constant(node) and node.targets[0].id == name


def _is_local(name, function):
    return isinstance(function, ast.FunctionDef) and any(
        isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
        for node in ast.walk(function)
    )


def _written(node):
    if isinstance(node, ast.IfExp):
        return _written(node.body) | _written(node.orelse)
    is_code = isinstance(node, ast.Constant) and isinstance(node.value, str) and _CODE.fullmatch(node.value)
    return {node.value} if is_code else set()


def _listed(node):
    items = node.elts if isinstance(node, ast.Tuple) else node.keys
    return {word for item in items for word in _written(item) if "-" in word}
