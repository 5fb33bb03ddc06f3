"""All that an extractor holds, however deeply: attributes, closures, and the globals that a user's code names."""

import copyreg
import dis
import logging
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property, partial
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, ModuleType

import numpy as np
import torch

PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, Path, torch.dtype, torch.device, logging.Logger)
# What Python itself writes into a class, and follows from its source.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__annotations__", "__orig_bases__", "__parameters__"),
    *("__dataclass_fields__", "__dataclass_params__", "__annotate_func__", "__annotations_cache__"),
}


class Opaque:
    """Stands for a part that cannot be looked into, such as a lock or a session of another runtime."""


def parts_of(whole: object) -> Iterator[tuple[object, int]]:
    """Depth first: each part, and how many parts it holds itself. One that is met again gives minus its number."""
    pending, numbers = [whole], dict[int, int]()
    alive = []  # so that no later part can have the id of an earlier one
    while pending:
        part = pending.pop()
        if id(part) in numbers:
            yield None, -numbers[id(part)]
            continue
        members = _members(part)
        if members:
            alive.append(part)
            numbers[id(part)] = len(alive)
        yield part, len(members)
        pending += reversed(members)


def home_of(part: object) -> str | None:
    """The name of the module that defines a function, a class or a module. None for anything else."""
    if isinstance(part, ModuleType):
        return part.__name__
    if isinstance(part, FunctionType):
        return str(part.__globals__.get("__name__"))  # a decorator may have copied another's `__module__`
    return part.__module__ if isinstance(part, type) else None


def module_of(extractor: object) -> str:
    """The name of the module that an extractor comes from, be it an object, a function or a partial."""
    if isinstance(extractor, partial):
        return module_of(extractor.func)
    return getattr(extractor, "__module__", None) or "builtins"


def source_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file else None


def is_foundation(module: str) -> bool:
    """Whether it is part of sigtorch, PyTorch or Python. A user's own `statistics.py` is not."""
    package, source = module.partition(".")[0], source_of(module)
    standard = package in sys.stdlib_module_names and (source is None or source.is_relative_to(sys.base_prefix))
    return standard or package in ("sigtorch", "torch")


def is_installed(module: str) -> bool:
    """False for a user's own scripts, notebooks and editable packages."""
    source = source_of(module)
    return is_foundation(module) or bool(source and {"site-packages", "dist-packages"}.intersection(source.parts))


def _members(part: object) -> list[object]:
    if isinstance(part, (*PLAIN, torch.Tensor, MemberDescriptorType)):
        return []
    if isinstance(part, np.ndarray):
        return part.ravel().tolist() if part.dtype.hasobject else []
    if isinstance(part, FunctionType):
        return _of_function(part)
    if isinstance(part, type | ModuleType):
        return [] if is_installed(str(home_of(part))) else _of_namespace(part)
    if isinstance(part, CodeType):
        return [part.co_code, part.co_names, part.co_consts]
    if isinstance(part, BuiltinFunctionType) and isinstance(part.__self__, ModuleType | None):
        return [part.__module__, part.__name__]
    return _of_container(part) if type(part) in (tuple, list, set, frozenset, dict) else _of_instance(part)


def _of_container(container: object) -> list[object]:
    if isinstance(container, dict):
        return [member for item in container.items() for member in item]
    assert isinstance(container, tuple | list | set | frozenset)
    return sorted(container, key=repr) if isinstance(container, set | frozenset) else list(container)


def _of_function(function: FunctionType) -> list[object]:
    held: list[object] = [function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            held.append(cell.cell_contents)
    if is_installed(str(home_of(function))):
        return [*held, function.__code__.co_firstlineno]  # which tells a module's lambdas apart
    named = [function.__globals__.get(name) for name in _global_names(function.__code__)]
    return [*held, function.__code__, vars(function), *named]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _of_namespace(space: type | ModuleType) -> list[object]:
    if isinstance(space, ModuleType):
        return [{name: value for name, value in vars(space).items() if not name.startswith("__")}]
    return [space.__bases__, {name: value for name, value in vars(space).items() if name not in _BOOKKEEPING}]


def _of_instance(part: object) -> list[object]:
    if isinstance(part, property):
        return [part.fget]
    if isinstance(part, cached_property):
        return [part.func]
    if isinstance(part, staticmethod | classmethod):
        return [part.__func__]
    if isinstance(part, torch.jit.ScriptModule):  # its weights live outside Python
        return [str(part.inlined_graph), dict(part.state_dict())]
    if isinstance(part, torch.nn.Module):
        return [type(part), vars(part)]
    if is_dataclass(part) and module_of(part).startswith("sigtorch."):  # all else on ours follows from the fields
        return [type(part), *(getattr(part, field.name) for field in fields(part))]
    try:
        reduce = copyreg.dispatch_table.get(type(part))
        recipe = reduce(part) if reduce else part.__reduce_ex__(4)  # how pickle would rebuild it
    except Exception:
        return [Opaque, type(part), getattr(part, "__dict__", None)]
    if isinstance(recipe, str):  # known by its name, as a ufunc or a cached function is
        return [recipe, getattr(part, "__wrapped__", None)]
    return [type(part), *(list(step) if isinstance(step, Iterator) else step for step in recipe)]
