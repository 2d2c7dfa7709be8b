"""Which operands a call may destroy, by NumPy's and SciPy's convention: overwrite_NAME=True."""

import inspect
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .call import Slot, names_and_defaults
from .objects import attributes

PREFIX = "overwrite_"
MEANS_THE_INPUT = {"input", "inputs", "in", "data", "array", "arr", "tensor", "matrix", "values"}
MEANS_THE_INPUT |= {"operand", "source", "src", "a", "x"}
USUAL_PLACES = {"a": 0, "ab": 0, "x": 0, "b": 1}  # among the tensor arguments


def documented_parameters(function: Any) -> tuple[list[str], dict[str, Any]]:
    """From a docstring of f2py or Cython, which starts like `x,info = dgesv(a,b,[overwrite_a])`."""
    text = str(getattr(function, "__doc__", None) or "")
    call = re.match(r"\s*(?:[\w, ]+=\s*)?[\w.]+\(([^()]*)\)", text)
    names = re.findall(r"(?:^|,)[\s\[\]]*(\w+)", call[1]) if call else []
    is_default = rf"({PREFIX}\w+)(?:=True| : .*\n\s*Default: 1\b)"
    return names, dict.fromkeys(re.findall(is_default, text), True) if call else {}


def is_on(flag: Any) -> bool:
    is_number = isinstance(flag, numbers.Integral) or type(flag).__name__ in ("bool_", "bool")
    return is_number and bool(flag)


def parameters_named(word: str, names: Sequence[str]) -> list[str]:
    """`overwrite_a` may stand for A, and `overwrite_qr` for Q and R."""
    if word in names:
        return [word]
    folded = {name.lower(): name for name in names}
    if word.lower() in folded:
        return [folded[word.lower()]]
    letters = "".join(name for name in folded if len(name) == 1)
    return [folded[letter] for letter in word] if word in letters else []


def scratch_slots(
    function: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    slots_in: Callable[[Any], list[Slot]],
) -> list[Slot]:
    """A flag's NAME is tried as a parameter, as an attribute, as a usual name with a known place,
    and last as a word for the input."""
    names, defaults = names_and_defaults(function)
    if not names and not defaults:
        names, defaults = documented_parameters(function)
    given = {names[i] if i < len(names) else f"args.{i}": value for i, value in enumerate(args)}
    given.update(kwargs)
    bound = {**given, **{name: value for name, value in defaults.items() if name not in given}}
    flags = {name for name in [*names, *bound] if name.startswith(PREFIX)}
    words = [flag.removeprefix(PREFIX) for flag in flags if is_on(bound.get(flag))]
    if not words:
        return []
    ordered = [bound[name] for name in dict.fromkeys([*names, *given]) if name in given]
    owner = getattr(function, "__self__", function)
    operands = [slots for slots in map(slots_in, [*ordered, owner]) if slots]
    scratch = []
    for word in words:
        parameters = parameters_named(word, list(dict.fromkeys([*names, *bound])))
        inside = [slot for slots in operands for slot in slots if slot.name.endswith(f".{word}")]
        is_passed_on = PREFIX + word not in [*names, *defaults]  # as by a wrapper's **kwargs
        if parameters:
            scratch += [slot for name in parameters for slot in slots_in(given.get(name))]
        elif inside:
            scratch += inside
        elif is_passed_on and USUAL_PLACES.get(word, len(operands)) < len(operands):
            scratch += operands[USUAL_PLACES[word]]
        elif len(flags) == 1 and word in MEANS_THE_INPUT and operands:
            scratch += operands[0]
    return scratch


def is_told_not_to_copy(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    """By `copy=False` or `copy_X=False`, which a method may have from its object. The function then
    works in place on the layouts that suit it, and on a copy of the others."""
    options = attributes(function.__self__) if inspect.ismethod(function) else {}
    options |= dict(zip(names_and_defaults(function)[0], args)) | dict(kwargs)
    return any(re.fullmatch(r"copy(_\w+)?", name) and v is False for name, v in options.items())
