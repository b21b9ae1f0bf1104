"""Describes a file's Triton kernels for `hiplens new`: triton_scan.py FILE [define=NAME=VALUE]...

It prints what hiplens-scan prints of a C++ file (src/scaffold/kernel_list.h), with each program as
a block. The file is only parsed, so this needs no Triton and runs none of the file's code."""

from __future__ import annotations

import ast
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

sys.dont_write_bytecode = True
from triton_source import decorator_name, in_scope  # noqa: E402

Formula = Any  # src/scaffold/formula.h

MAX_STEPS = 400  # expressions read for one formula
MAX_CALLS = 4  # inside one another
OPTIONS = ("num_warps", "num_stages", "waves_per_eu", "matrix_instr_nonkdim")
SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}


def operation(name: str, *operands: Formula) -> Formula:
    return {"operator": name, "operands": list(operands)}


def variable(name: str, identity: str, value: Formula = None) -> Formula:
    return {"name": name, "id": identity} | ({} if value is None else {"value": value})


def method(tensor: ast.expr, name: str, *operands: Formula) -> Formula:
    return operation(name, variable("", f"{ast.unparse(tensor)}.{name}"), *operands)


def calls(node: ast.AST) -> Iterator[ast.Call]:
    found = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    yield from sorted(found, key=lambda call: (call.end_lineno or 0, call.end_col_offset or 0))


def assignments(body: list[ast.stmt]) -> dict[str, list[ast.expr | None]]:
    """Every value that each name is given; None for one that has no expression."""
    values: dict[str, list[ast.expr | None]] = {}
    known: dict[ast.AST, ast.expr | None] = {}
    for node in (node for statement in body for node in in_scope(statement)):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                known[target] = node.value
                parts = target.elts if isinstance(target, ast.Tuple) else []
                for index, part in enumerate(parts, -len(parts)):
                    known[part] = ast.Subscript(node.value, ast.Constant(index), ast.Load())
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            values.setdefault(node.id, []).append(known.get(node))
        elif isinstance(node, ast.FunctionDef) and isinstance(node.body[0], ast.Return):
            result = node.body[0].value
            values.setdefault(node.name, []).append(result and ast.Lambda(node.args, result))
    return values


class Scope:
    """Reads a function's expressions. A name that is assigned twice has no value."""

    def __init__(self, body: list[ast.stmt], given: dict[str, Formula]) -> None:
        self.values = {name: own[0] for name, own in assignments(body).items() if len(own) == 1}
        self.given = given
        self.meta: dict[str, Formula] = {}
        self.steps = 0

    def resolve(self, node: ast.expr) -> ast.expr:
        return self.values.get(getattr(node, "id", "")) or node

    def formula(self, node: ast.expr) -> Formula:
        self.steps = 0
        return self.read(node)

    def read(self, node: ast.expr) -> Formula:
        self.steps += 1
        match node:
            case _ if self.steps > MAX_STEPS:
                pass
            case ast.Constant(None):
                return None
            case ast.Constant(int(number) | float(number)) if abs(number) < 2**63:
                return +number
            case ast.Name(name) if name in self.given:
                return self.given[name]
            case ast.Name(name):
                value = self.values.get(name)
                return variable(name, name, value and self.read(value))
            case ast.UnaryOp(ast.USub(), operand):
                return operation("-", self.read(operand))
            case ast.BinOp(left, sign, right) if type(sign) in SIGNS:
                return operation(SIGNS[type(sign)], self.read(left), self.read(right))
            case ast.Subscript(_, ast.Constant(str(key))) if key in self.meta:
                return self.meta[key]
            case ast.Subscript(ast.Tuple(items), ast.Constant(int(at))) if -len(items) <= at < 0:
                return self.read(items[at])
            case ast.Subscript(
                ast.Attribute(tensor, "shape") | ast.Call(ast.Attribute(tensor, "size"), []), index
            ):
                return method(tensor, "size", self.read(index))
            case ast.Subscript(value, ast.Tuple()):  # an axis added for broadcasting
                return self.read(value)
            case ast.Call():
                return self.read_call(node)
        return variable("", ast.dump(node))

    def read_call(self, call: ast.Call) -> Formula:
        name = decorator_name(call)
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        match call.func, name, arguments:
            case _, "program_id" | "num_programs", [ast.Constant(int(axis))] if 0 <= axis <= 2:
                index = f"{'blockIdx' if name == 'program_id' else 'gridDim'}.{'xyz'[axis]}"
                return variable(index, index)
            case _, "arange", _:
                return 0
            case ast.Attribute(value), "to", _:
                return self.read(value)
            case _, "constexpr", [value]:
                return self.read(value)
            case ast.Attribute(tensor), "size" | "stride" | "numel" | "element_size", _:
                return method(tensor, name, *map(self.read, arguments))
        return operation(name, *map(self.read, arguments))


def parameters_of(function: ast.FunctionDef) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]


def arguments_of(call: ast.Call, function: ast.FunctionDef) -> dict[str, ast.expr]:
    found = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    for parameter, argument in zip(parameters_of(function), call.args, strict=False):
        if isinstance(argument, ast.Starred):
            break
        found[parameter.arg] = argument
    return found


def base_of(node: ast.expr | None, values: dict[str, list[ast.expr | None]]) -> str:
    """The name that an address starts from, which by custom is written first."""
    for _ in range(MAX_STEPS):
        match node:
            case ast.Name(name) if values.get(name, [None])[0]:
                node, values = values[name][0], {**values, name: [None]}
            case ast.Name(name):
                return name
            case ast.BinOp(inner) | ast.Subscript(inner):
                node = inner
            case ast.Call() if node.args or node.keywords:
                node = [*node.args, *(keyword.value for keyword in node.keywords)][0]
    return ""


def pointer_uses(
    function: ast.FunctionDef, functions: dict[str, ast.FunctionDef], depth: int = 0
) -> dict[str, dict[str, bool]]:
    values = assignments(function.body)
    found: dict[str, dict[str, bool]] = {}
    for call in calls(function):
        name = decorator_name(call)
        accesses: list[tuple[ast.expr, dict[str, bool]]] = []
        if name in functions and depth < MAX_CALLS:
            inner = pointer_uses(functions[name], functions, depth + 1)
            passed = arguments_of(call, functions[name]).items()
            accesses = [(value, inner[own]) for own, value in passed if own in inner]
        elif re.fullmatch(r"load|store|atomic_\w+", name):
            uses = {"reads_first": name != "store", "writes": name != "load"}
            owner = getattr(call.func, "value", call)
            accesses = [(owner if getattr(owner, "id", "") in values else call, uses)]
        for address, uses in accesses:
            known = found.setdefault(base_of(address, values), dict(uses))
            known["writes"] |= uses["writes"]
    return found


def usual_value(name: str, names: list[str]) -> str:
    tiles = [each for each in names if re.search("(?i)block|tile", each)]
    if name in tiles:
        return "1024" if len(tiles) == 1 else "32"
    if name == "num_warps":
        return "4"
    return "false" if re.match("(?i)(is|has|use|even)_", name) else "1"


def written_values(function: ast.FunctionDef) -> dict[str, ast.expr]:
    """The parameters' defaults, and then the first config of an autotuner."""
    own = function.args
    values = dict(zip((each.arg for each in own.args[::-1]), own.defaults[::-1], strict=False))
    configs = (call for each in function.decorator_list for call in calls(each))
    for config in [call for call in configs if decorator_name(call) == "Config"][:1]:
        for table in (each for each in config.args if isinstance(each, ast.Dict)):
            keys = (str(getattr(key, "value", "")) for key in table.keys)
            values |= zip(keys, table.values, strict=True)
        values |= {keyword.arg or "": keyword.value for keyword in config.keywords}
    return values


def read_defines(
    names: list[str], values: dict[str, ast.expr], host: Scope, chosen: dict[str, str]
) -> Iterator[dict[str, Any]]:
    for name in dict.fromkeys([*names, *(each for each in OPTIONS if each in values), *chosen]):
        define: dict[str, Any] = {"name": name, "text": usual_value(name, names), "is_guess": True}
        match values.get(name):
            case _ if name in chosen:
                define |= {"text": chosen[name], "is_guess": False, "is_set": True}
            case ast.Constant(value):
                text = str(value).lower() if isinstance(value, bool) else str(value)
                define |= {"text": text or repr(""), "is_guess": False}
            case ast.expr() as node:
                define["formula"] = host.formula(node)
        number = int(define["text"]) if re.fullmatch(r"\d{1,18}", define["text"]) else None
        host.meta[name] = variable("", f"#{name}", define.get("formula", number))
        yield define


def read_usage(function: ast.FunctionDef, body: Scope) -> dict[str, Any]:
    def moves(formula: Formula) -> bool:
        return "blockIdx." in json.dumps(formula)

    indices = (json.dumps(body.formula(call)) for call in calls(function))
    positions = ((name, body.formula(value)) for name, value in body.values.items() if value)
    bounds = (
        {"index": body.formula(node.left), "limit": body.formula(node.comparators[0])}
        for node in ast.walk(function)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Lt | ast.GtE)
    )
    return {
        "indices": dict.fromkeys(re.findall(r"(?:blockIdx|gridDim)\.[xyz]", "".join(indices)), 1),
        "positions": [{"name": name, "index": index} for name, index in positions if moves(index)],
        "bounds": [bound for bound in bounds if moves(bound["index"])],
    }


def find_launch(tree: ast.Module, name: str) -> tuple[ast.Call | None, list[ast.stmt]]:
    """The first, and the statements whose names it sees."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for body in [*(function.body for function in functions), tree.body]:
        for node in (node for statement in body for node in in_scope(statement)):
            match node:
                case ast.Call(ast.Subscript(ast.Name(called))) if called == name:
                    local = assignments(body)
                    outer = [each for each in tree.body if not local.keys() & assignments([each])]
                    return node, body if body is tree.body else [*outer, *body]
    return None, tree.body


def read_grid(launch: ast.Call, host: Scope) -> Formula:
    assert isinstance(launch.func, ast.Subscript)
    grid = host.resolve(launch.func.slice)
    grid = grid.body if isinstance(grid, ast.Lambda) else grid
    if not isinstance(grid, ast.Tuple | ast.List):
        return None
    return {"fields": dict(zip("xyz", [*map(host.formula, grid.elts), 1, 1], strict=False))}


def describe_parameter(name: str, uses: dict[str, bool] | None, element: str) -> dict[str, Any]:
    if uses is None and not name.lower().endswith("_ptr"):
        is_real = re.search("(?i)^eps|scale|^(alpha|beta|p)$|prob|multiplier|factor", name)
        return {"name": name, "type": "", "element": "f32" if is_real else "i32"}
    pointer = {"name": re.sub("(?i)(?<=.)_ptr$", "", name), "type": "", "pointer": True}
    is_constant = uses is not None and not uses["writes"]
    return pointer | {"constant": is_constant} | ({"element": element} if element else {})


def describe(
    tree: ast.Module, name: str, functions: dict[str, ast.FunctionDef], chosen: dict[str, str]
) -> dict[str, Any]:
    function = functions[name]
    launch, statements = find_launch(tree, name)
    host = Scope(statements, {})
    passed = arguments_of(launch, function) if launch else {}
    constants: list[str] = []
    ordinary: list[str] = []
    for parameter in parameters_of(function):
        is_constant = parameter.annotation and "constexpr" in ast.unparse(parameter.annotation)
        (constants if is_constant else ordinary).append(parameter.arg)
    defines = list(read_defines(constants, written_values(function) | passed, host, chosen))
    identities = {own: variable(own, f"@{index}") for index, own in enumerate(ordinary)}
    body = Scope([*tree.body, *function.body], host.meta | identities)
    uses = pointer_uses(function, functions)
    narrow = re.search(r"\.(b?)float16\b", ast.unparse(function))
    element = f"{narrow[1]}f16" if narrow else ""
    parameters = [describe_parameter(own, uses.get(own), element) for own in ordinary]
    pointers = {f"@{index}": uses[own] for index, own in enumerate(ordinary) if own in uses}
    record = {"entry": name, "line": function.lineno, "parameters": parameters, "defines": defines}
    record["usage"] = read_usage(function, body) | {"pointers": pointers}
    if launch:
        arguments = []
        for own, described in zip(ordinary, parameters, strict=True):
            given = passed.get(own, ast.Name(f"{name}.{own}"))
            is_tensor = described.get("pointer") and not isinstance(given, ast.Constant)
            arguments.append(method(given, "data_ptr") if is_tensor else host.formula(given))
        block = {"fields": dict.fromkeys("xyz", 1)}
        grid = read_grid(launch, host)
        record["launch"] = {"grid": grid, "block": block, "arguments": arguments}
        for define in defines:
            define["in_grid"] = f'"#{define["name"]}"' in json.dumps(grid)
    return record


def scan(path: str, chosen: dict[str, str]) -> dict[str, Any]:
    with open(path, "rb") as file:
        tree = ast.parse(file.read(), path)
    functions = {
        node.name: node
        for statement in tree.body
        for node in in_scope(statement)
        if isinstance(node, ast.FunctionDef) and "jit" in map(decorator_name, node.decorator_list)
    }
    called = {decorator_name(call) for each in functions.values() for call in calls(each)}
    entries = [name for name in functions if name not in called]
    return {"kernels": [describe(tree, name, functions, chosen) for name in entries]}


def main() -> None:
    path = sys.argv[1]
    defines = (word.split("=", 2) for word in sys.argv[2:] if word.startswith("define="))
    try:
        answer = scan(path, {parts[1]: parts[2] for parts in defines})
    except (SyntaxError, ValueError, RecursionError) as failure:
        line = getattr(failure, "lineno", 0)
        answer = {"failure": {"line": line, "message": getattr(failure, "msg", str(failure))}}
    for record in answer.get("kernels") or filter(None, [answer.get("failure")]):
        record["file"] = path
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
