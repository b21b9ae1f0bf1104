"""Runs cases through `hiplens serve`, which keeps its worker from one to the next."""

import atexit
import contextlib
import functools
import json
import os
import re
import selectors
import shlex
import shutil
import subprocess
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import program, result
from .arrays import is_torch, to_host
from .reference import CallableReference
from .result import Result


def spell(value: object) -> str:
    """A setting's YAML. A string is YAML already, as it is after --set."""
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(map(spell, value)) + "]"
    if isinstance(value, np.generic):
        return spell(value.item())
    if isinstance(value, bool) or value is None:
        return json.dumps(value)
    if isinstance(value, type):
        return value.__name__  # numpy.float16
    return str(value).removeprefix("torch.")


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def explain(record: dict[str, Any], dump: Path, reference: CallableReference | None) -> str:
    """The report, ending in a command that opens the explorer. That cannot call a callable, so it
    gets the callable's answer, and the commands of other experiments are dropped."""
    report: str = record.pop("report")
    if record["verdict"] not in ("fail", "fault"):
        return report
    words = shlex.split(record["reproduce"])[2:]
    if reference:
        report = re.sub(r"(?m)^ +(try|reproduce): hiplens .*\n", "", report)
        at = words.index(f"reference={reference.setting}")
        del words[at - 1 : at + 1]
        for name in (output["name"] for output in record["outputs"]):
            words += ["--set", f"outputs.{name}.expected={dump / name}.expected.npy"]
    return f"{report}  explore: {program.command(*words)}\n"


class Session:
    """One hiplens process, which starts at the first run. It keeps each device's worker, with the
    compiled code, until it is closed."""

    def __init__(self, device: str | None = None) -> None:
        self.device = device
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        process, self._process = self._process, None
        if not process:
            return
        try:
            process.communicate(timeout=1)
        except subprocess.TimeoutExpired:
            # A child that was forked from this process holds the pipe open too.
            process.terminate()
            process.wait()

    def _exchange(self, request: dict[str, Any], reference: CallableReference | None) -> Any:
        if self._process and self._process.poll() is not None:
            self.close()
        if not self._process:
            self._process = subprocess.Popen(
                [program.find(), "serve"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=program.environment(),
            )
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            with selectors.DefaultSelector() as waiting:
                waiting.register(process.stdout, selectors.EVENT_READ)
                if reference:
                    waiting.register(reference.listener, selectors.EVENT_READ)
                while reference and waiting.select()[0][0].fileobj is reference.listener:
                    reference.answer()
            line = process.stdout.readline()
            if not line:
                raise program.Error(f"hiplens ended with {process.wait()}")
            return json.loads(line)
        except BaseException:
            # After Ctrl-C, the answer to this request would be taken for the next one's.
            process.terminate()
            self.close()
            raise

    def run(
        self,
        config: str | os.PathLike[str],
        /,
        *,
        inputs: Mapping[str, object] | None = None,
        reference: Callable[..., object] | None = None,
        settings: Mapping[str, object] | None = None,
        case: str | None = None,
        kernel: str | None = None,
        device: str | None = None,
        engine: str | None = None,
        trace: bool = False,
        timing: bool = False,
        timeout: float | None = None,
        **params: object,
    ) -> Result:
        """Runs one case of a config, which is a file or a shipped name.

        `params` and `settings` override it as --set does. `inputs` replaces the values of tensors,
        and sets the sizes that were not given.
        `reference` takes inputs and params by name, and returns the output, or several in a tuple
        or a mapping. A wrong config raises Error, and a wrong kernel is a Result.
        """
        __tracebackhide__ = True
        shapes = {}
        changes = {key: spell(value) for key, value in {**params, **(settings or {})}.items()}
        with self._lock, contextlib.ExitStack() as cleanup:
            folder = program.new_folder()
            removal = cleanup.enter_context(contextlib.ExitStack())
            removal.callback(shutil.rmtree, folder, ignore_errors=True)
            for name, array in (inputs or {}).items():
                if not name.isidentifier():
                    raise ValueError(f"'{name}' is not the name of a tensor")
                values = to_host(array).values
                np.save(folder / f"{name}.npy", values)
                shapes[name] = values.shape
                changes[f"{name}.generator"] = quoted(f"file {folder / name}.npy")
            relayed = None
            if reference:
                relayed = CallableReference(reference, any(map(is_torch, (inputs or {}).values())))
                cleanup.callback(relayed.close)
                changes |= {"reference": relayed.setting, "baseline": "null"}
            request = {
                "config": os.fspath(config),
                "folder": os.getcwd(),
                "settings": changes,
                "shapes": shapes,
                "case": case,
                "kernel": kernel,
                "device": device or self.device,
                "engine": engine,
                "trace": trace,
                "timing": timing,
                "timeout": timeout,
                "dump": str(folder / "dump"),
            }
            record = self._exchange({k: v for k, v in request.items() if v is not None}, relayed)
            if record["verdict"] == "error":
                if relayed and relayed.failure:
                    raise relayed.failure
                own_file = re.escape(str(folder)) + r"/(\w+)\.npy"
                reason = re.sub(own_file, r"inputs['\1']", record["reason"])
                raise program.Error("\n".join([reason, record.get("log", "")]).strip())
            report = explain(record, folder / "dump", relayed)
            if record["verdict"] in ("fail", "fault") and (inputs or reference):
                removal.pop_all()
            return result.read(record, folder / "dump", report)


@functools.cache
def shared_session(_process_id: int) -> Session:
    session = Session()
    atexit.register(session.close)
    return session


def run(config: str | os.PathLike[str], /, **arguments: Any) -> Result:
    """Session.run, on a session that lasts as long as this process."""
    __tracebackhide__ = True
    return shared_session(os.getpid()).run(config, **arguments)
