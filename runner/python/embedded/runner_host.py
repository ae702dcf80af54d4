"""Serves the runner's worker from the user's interpreter. bridge.cpp is the other side."""

import ctypes
import json
import os
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

import runner_files
import runner_triton
from runner_arrays import Array, BadResult, Stream, converted, store

# After one of these, CUDA refuses everything else in the process.
LOST_CONTEXT = (
    "illegal memory access",
    "illegal instruction",
    "misaligned address",
    "device-side assert",
    "launch failure",
)
CAUSES = {
    "OutOfResources": "resources",
    "OutOfMemoryError": "memory",
    "MemoryError": "memory",
    "CannotImportAgain": "process",
}


@dataclass
class Binding:
    function: Callable[..., Any]
    arguments: list[Any]
    keywords: dict[str, Any]
    returns: list[Array]
    stream: Stream | None
    copy: int


_bindings: list[Binding] = []
_current: Stream | None = None
_answer = ctypes.create_string_buffer(0)
LEGACY = Stream(1)


def make_current(stream: Stream) -> None:
    """Triton launches in PyTorch's current stream, so every library is told, whichever the arrays are for."""
    global _current
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_available():
        sys.modules["torch"].cuda.set_stream(stream.viewed_by("torch"))
    if "cupy" in sys.modules:
        stream.viewed_by("cupy").use()
    _current = stream


def with_tuples(value: Any) -> Any:
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value


def array_from(fields: dict[str, Any]) -> Array:
    return Array(**{name: with_tuples(value) for name, value in fields.items()})


def argument_from(given: dict[str, Any], library: str) -> Any:
    if "value" in given:
        return with_tuples(json.loads(given["value"]))
    return (array_from(given["array"]) if "array" in given else Stream(given["stream"])).viewed_by(library)


def bind(
    path: str,
    name: str,
    library: str,
    arguments: list[dict[str, Any]],
    keywords: list[str],
    returns: list[dict[str, Any]],
    stream: int | None,
    copy: int,
) -> int:
    values = [argument_from(given, library) for given in arguments]
    count = len(values) - len(keywords)
    named = dict(zip(keywords, values[count:], strict=True))
    function = runner_files.function_of(path, name)
    in_stream = None if stream is None else Stream(stream)
    _bindings.append(Binding(function, values[:count], named, list(map(array_from, returns)), in_stream, copy))
    return len(_bindings) - 1


def unbind_all() -> None:
    """The libraries keep freed memory for the stream that used it, and the plan's streams are about to end."""
    global _current
    _bindings.clear()
    if _current is None:
        return
    make_current(LEGACY)
    _current = None
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()
    if "cupy" in sys.modules:
        sys.modules["cupy"].get_default_memory_pool().free_all_blocks()


def keep_result(result: Any, binding: Binding) -> None:
    results = [result] if len(binding.returns) == 1 else result
    if not isinstance(results, tuple | list) or len(results) != len(binding.returns):
        raise BadResult(f"'returns' lists {len(binding.returns)} buffers, so it must return a tuple of as many arrays")
    # A result may be one of the buffers, so all are read before any is written.
    pairs = [(converted(one, into), into) for one, into in zip(results, binding.returns, strict=True)]
    for values, into in pairs:
        store(values, into, binding.copy)


def describe_error(error: BaseException) -> dict[str, str]:
    if runner_triton.is_child:
        os._exit(1)
    kind = type(error).__name__
    cause = CAUSES.get(kind, "code")
    if any(words in str(error) for words in LOST_CONTEXT):
        cause = "context"
    # A Triton kernel from an earlier point refuses the globals of a new import.
    if "has changed since we compiled" in str(error):
        cause = "process"
    if isinstance(error, BadResult) or cause == "resources":
        return {"error": str(error), "cause": cause}
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(("<runner", "<frozen"))]
    summary = f"{kind}: {(str(error).strip().splitlines() or [''])[0]}".rstrip(": ")
    if isinstance(error, TypeError | AttributeError) and re.search(r"\bArray\b", str(error)):
        summary += "; buffers arrive as a library's arrays only if the function has 'arrays: torch', cupy or numpy"
    lines = list(report.format())
    whole = len(lines) > 1 or "\n" in str(error).strip()
    return {"error": f"{summary}\n{''.join(lines).rstrip()[-8000:]}" if whole else summary, "cause": cause}


def answer_with(value: dict[str, Any]) -> int:
    global _answer
    _answer = ctypes.create_string_buffer(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return ctypes.addressof(_answer)


def call(number: int, keeps_result: int) -> int | None:
    try:
        binding = _bindings[number]
        if binding.stream is not None and (_current is None or binding.stream.ptr != _current.ptr):
            make_current(binding.stream)
        result = binding.function(*binding.arguments, **binding.keywords)
        if runner_triton.is_child:
            os._exit(1)
        if keeps_result and isinstance(result, GeneratorType | CoroutineType | AsyncGeneratorType):
            raise BadResult("a call doesn't run its code, since it has 'yield' or is 'async'")
        if keeps_result and binding.returns:
            keep_result(result, binding)
    except BaseException as error:
        return answer_with(describe_error(error))
    return None


COMMANDS: dict[str, Callable[..., object]] = {
    "load": runner_files.load,
    "bind": bind,
    "unbind_all": unbind_all,
    "start_watching": runner_triton.start_watching,
    "stop_watching": runner_triton.stop_watching,
    "finish_compiles": runner_triton.finish_compiles,
}


def command(text: bytes) -> int:
    try:
        request = json.loads(text)
        return answer_with({"result": COMMANDS[request["command"]](**request["arguments"])})
    except BaseException as error:
        return answer_with(describe_error(error))


def serve(library: ctypes.CDLL, device: str, use: str) -> None:
    """It never returns."""
    library.runner_serve_python(
        device.encode(),
        int(use),
        ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(command),
        ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.c_int)(call),
    )
