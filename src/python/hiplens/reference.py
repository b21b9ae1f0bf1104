"""A callable as the reference. hiplens runs relay.py for each answer that it needs, and the
callable runs here, on the thread that is waiting for the result."""

import contextlib
import inspect
import json
import os
import socket
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import to_host


def bind(
    function: Callable[..., Any], inputs: dict[str, Any], params: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """A parameter gets the input or the param of its name. If none is named after an input, the
    first ones take the inputs in order."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return list(inputs.values()), {}
    known = params | inputs
    by_name = any(parameter.name in inputs for parameter in parameters)
    unused = [] if by_name else list(inputs.values())
    positional: list[Any] = []
    named: dict[str, Any] = {}
    for parameter in parameters:
        name, required = parameter.name, parameter.default is parameter.empty
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional += unused
        elif parameter.kind is parameter.VAR_KEYWORD:
            continue
        elif parameter.kind is parameter.KEYWORD_ONLY:
            named |= {name: known[name]} if name in known else {}
        elif unused and required:
            positional.append(unused.pop(0))
        elif name in known or not required:
            positional.append(known.get(name, parameter.default))
        else:
            raise TypeError(
                f"the reference takes '{name}', which is neither an input nor a param; "
                f"the inputs are {', '.join(inputs)}"
            )
    return positional, named


def by_output(answer: Any, names: list[str]) -> Mapping[str, Any]:
    if isinstance(answer, tuple):
        answer = dict(zip(names, answer, strict=False)) if len(answer) == len(names) else {}
    elif not isinstance(answer, Mapping):
        answer = {} if answer is None else {names[0]: answer}
    allowed = {*names, *(f"{name}.magnitude" for name in names)}
    if not set(names) <= set(answer) <= allowed:
        raise TypeError(f"the reference must return {', '.join(names)}")
    return dict(answer)


class CallableReference:
    def __init__(self, function: Callable[..., Any], takes_torch: bool) -> None:
        self.function = function
        self.takes_torch = takes_torch
        self.failure: Exception | None = None  # the first; an experiment's is of no concern
        self.folder = tempfile.TemporaryDirectory(prefix="hiplens-")
        self.listener = socket.socket(socket.AF_UNIX)
        address = os.path.join(self.folder.name, "socket")
        self.listener.bind(address)
        self.listener.listen()
        relay = str(Path(__file__).with_name("relay.py"))
        self.setting = json.dumps({"command": [sys.executable, relay, address]}, ensure_ascii=False)

    def close(self) -> None:
        self.listener.close()
        self.folder.cleanup()

    def load(self, folder: Path, tensor: dict[str, Any]) -> Any:
        values = np.load(folder / f"{tensor['name']}.npy")
        if "f" not in tensor["type"]:
            values = values.astype(np.int64)
        return sys.modules["torch"].from_numpy(values) if self.takes_torch else values

    def compute(self, folder: Path) -> None:
        tensors = json.loads((folder / "tensors.json").read_text())
        params = json.loads((folder / "params.json").read_text())
        inputs = {tensor["name"]: self.load(folder, tensor) for tensor in tensors["inputs"]}
        positional, named = bind(self.function, inputs, params)
        # Experiments pass infinities and NaN on purpose.
        with np.errstate(all="ignore"):
            answer = self.function(*positional, **named)
        for name, values in by_output(answer, [own["name"] for own in tensors["outputs"]]).items():
            np.save(folder / f"{name}.npy", to_host(values).values)

    def answer(self) -> None:
        """Serves the relay that is waiting."""
        connection, _ = self.listener.accept()
        with connection, connection.makefile("rb") as request:
            folder = Path(os.fsdecode(request.read()))
            try:
                self.compute(folder)
            except Exception as failure:
                # After a time-out the folder is gone, and hiplens has the reason.
                if folder.exists():
                    self.failure = self.failure or failure
                return
            with contextlib.suppress(ConnectionError):  # hiplens has stopped waiting
                connection.sendall(b"1")
