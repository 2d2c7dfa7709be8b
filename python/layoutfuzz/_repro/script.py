"""Writes a standalone script that fails on a case's bug, and passes once it is fixed."""

from __future__ import annotations

import keyword
import math
import re
import textwrap
from typing import Any

from .._core import ROUNDOFF, Layout
from .._targets.call import Named, Slot, source_of
from .._targets.runner import Outline, Runner
from ..adapters import Adapter
from .literals import list_text, number_text, tensor_text
from .source_text import Speller

MOST_VALUES = 4096
FILLED_BYTES = 1 << 24  # of each storage, as in the adapters' helpers
PERIOD = 251  # which few shapes share
OWN_NAMES = {"run", "storage", "strided", "result", "expected", "actual", "got", "want", "fill"}
OWN_NAMES |= {"outputs", "untouched", "unpacked"}
BUILT_INS = {"object", "vars", "repr", "float", "complex", "len", "zip", "list", "dict", "sorted"}
MODULES = {"torch", "np", "numpy", "paddle", "sys", "mock", "itertools", "random"}
MODULES |= {"base64", "pickle", "struct", "zlib"}
OTHERS_ARE_EQUAL = [
    "    if isinstance(want, str):",
    "        assert got == want, (got, want)",
    "        continue",
]


class Script:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.spell = Speller({*OWN_NAMES, *BUILT_INS, *MODULES, *keyword.kwlist})
        self.adapters = runner.call.adapters
        self.names: dict[Slot, str] = {}
        self.function = ""
        self.calls: list[str] = []
        self.left_out: list[str] = []  # sentences, which the script prints
        self.plain: dict[Slot, Layout] = {}  # the oracle's layouts, where they are not row-major
        self.usual_comparisons: set[str] = set()
        self.failure = ""  # why a call is missing

    def helper(self, name: str, adapter: Adapter) -> str:
        return name if len(self.adapters) == 1 else f"{adapter.name}_{name}"

    def layouts(self) -> dict[Slot, Layout]:
        return {s: lay for s, lay in zip(self.runner.operands, self.runner.layouts()) if s}

    def note_plain_twin(self) -> None:
        self.plain = {s: lay for s, lay in self.layouts().items() if not lay.is_contiguous}

    def add_call(self) -> None:
        if self.failure:
            return
        self.failure = "it took too long"  # this stands if the core cuts the call short
        try:
            self.write_call()
        except Exception as error:
            self.failure = f"{type(error).__name__}: {error}"
        else:
            self.failure = ""

    def write_call(self) -> None:
        outline = self.runner.outline(self.runner.views())
        if not self.names:
            # The function first, so that no operand takes a name that it refers to.
            source_of(self.runner.call.node, self.spell, lambda slot: "")
            for slot in outline.values:
                self.spell(slot.holder)
            self.names = {slot: self.spell.variable(slot.name) for slot in outline.values}
            self.function = self.write_function(outline)
        comparison = self.write_comparison(outline, self.layouts())
        self.calls.append(self.write_values(outline) + comparison)

    def variable(self, part: Slot | Named) -> str:
        return self.names[part] if isinstance(part, Slot) else self.spell.variable(part.name)

    def resident_text(self, slot: Slot) -> str:
        text = self.spell(slot.holder)
        for step in slot.path.split("."):
            text = f"{text}.{step}" if step.isidentifier() else f"getattr({text}, {step!r})"
        return text

    def write_function(self, outline: Outline) -> str:
        names, lines, gradients = self.names, [], []
        for slot in self.runner.call.slots:
            name = names[slot]
            if slot.holder is not None:
                resident = self.resident_text(slot)
                lines += [f"{resident}.data = {name}", f"{name} = {resident}"]
            adapter = slot.adapter
            is_live = slot.tracked or slot.requires_grad
            if is_live and adapter and adapter.dtypes[outline.values[slot].dtype] in ROUNDOFF:
                form = adapter.track_written if slot.needs_stand_in else adapter.track_leaf
                leaf = self.spell.variable(f"{name}_leaf") if slot.needs_stand_in else name
                lines += form.format(leaf=leaf, tensor=name).splitlines()
                gradients += [f"{leaf}.grad"] * slot.tracked
        lines = [line for line in lines if not re.fullmatch(r"(\w+) = \1", line)]
        building, call = source_of(self.runner.call.node, self.spell, self.variable)
        lines += [*building, f"result = {call}"]
        if outline.backward and (adapter := outline.backward[0][1].adapter):
            outputs = ", ".join(o if isinstance(o, str) else names[o] for o, _ in outline.backward)
            given = ", ".join(names[cotangent] for _, cotangent in outline.backward)
            lines.append(adapter.backward_line.format(outputs=outputs, gradients=given))
        operands = [name for slot, name in names.items() if slot.adapter and not slot.is_scratch]
        others = [f"repr({access})" for access in outline.others]
        lines.append(f"outputs = [{', '.join(others + outline.results + gradients + operands)}]")
        lines.append("return [output for output in outputs if output is not None]")
        if not gradients:
            lines[-2:] = [lines[-2].replace("outputs =", "return", 1)]
        body = "".join(f"    {line}\n" for line in lines)
        return f"def run({', '.join(names.values())}):\n{body}"

    def values_text(self, slot: Slot, tensor: Any) -> str:
        assert slot.adapter
        count, dtype = math.prod(tensor.shape), slot.adapter.dtypes[tensor.dtype]
        if slot.role == "output":
            return tensor_text(slot.adapter, tensor, f"[0] * {count}")
        values = self.spell.values(slot.adapter, tensor)
        if not values:
            first = list_text(slot.adapter.to_list(tensor)[:PERIOD], dtype)
            values = f"({first} * {count // PERIOD + 1})[:{count}]"
            self.left_out.append(
                f"the {count} values of {self.names[slot]} are too many to hold, so the first "
                f"{PERIOD} repeat; a fault that needs the others will not show"
            )
        return tensor_text(slot.adapter, tensor, values)

    def write_values(self, outline: Outline) -> str:
        lines = []
        for slot, value in outline.values.items():
            text = self.values_text(slot, value) if slot.adapter else number_text(value)
            line = f"{self.names[slot]} = {text}"
            if "\n" not in line:
                line = textwrap.fill(line, 100, subsequent_indent="    ", break_long_words=False)
            lines.append(line)
        return "\n".join(lines) + "\n"

    def write_comparison(self, outline: Outline, layouts: dict[Slot, Layout]) -> str:
        names = self.names
        copies = {s: s.adapter.copy.format(n) if s.adapter else n for s, n in names.items()}
        for slot, layout in self.plain.items():
            assert slot.adapter
            memory = f"{self.helper('storage', slot.adapter)}({layout.storage_bytes}, 0)"
            view = f"{memory}, {names[slot]}, {placement(slot.adapter, layout)}"
            copies[slot] = f"{self.helper('strided', slot.adapter)}({view})"
        given, before, after = dict(copies), [], []
        groups: dict[int, list[Slot]] = {}
        for slot in sorted(layouts, key=lambda slot: slot.role != "output"):  # inputs' values stand
            groups.setdefault(layouts[slot].storage, []).append(slot)
        for group in groups.values():
            first, adapter = layouts[group[0]], group[0].adapter
            assert adapter
            if len(group) == 1 and first.is_contiguous and group[0] not in self.plain:
                continue
            memory = f"{names[group[0]]}_storage"
            allocate = f"{self.helper('storage', adapter)}({first.storage_bytes}, fill)"
            before.append(f"{memory} = {allocate}")
            if first.storage_bytes > FILLED_BYTES:
                self.left_out.append(f"only the first 16 MiB of {memory} are filled and checked")
            for slot in group:
                given[slot] = f"{names[slot]}_view"
                place = placement(adapter, layouts[slot])
                skip = ", write=False" * (slot.role == "output")
                strided = self.helper("strided", adapter)
                before.append(f"{given[slot]} = {strided}({memory}, {names[slot]}, {place}{skip})")
            if len(group) == 1:
                after += [
                    f"untouched = {allocate}",
                    f"{strided}(untouched, {given[slot]}, {place})",
                ]
                filled = "[: 1 << 24]" * (first.storage_bytes > 1 << 23)
                same = adapter.same.format(memory + filled, "untouched" + filled)
                after.append(f'assert {same}, "memory around {names[slot]} was written"')
        aliased = {s for group in groups.values() for s in group[1:] if s.role == "input"}
        loop = [
            *before,
            f"actual = run({', '.join(given.values())})",
            *self.exempt(aliased),
            *after,
            "assert len(actual) == len(expected)",
            "for got, want in zip(actual, expected):",
            *OTHERS_ARE_EQUAL * bool(outline.others),
            *[f"    {line}" for line in self.closeness(outline).splitlines()],
        ]
        return (
            f"expected = run({', '.join(copies.values())})\n"
            "for fill in (0x00, 0x7B, 0xFB, 0xFF):  # around the elements: 0, huge, -huge, NaN\n"
            + "".join(f"    {line}\n" for line in loop)
        )

    def exempt(self, aliased: set[Slot]) -> list[str]:
        """An input changes with the output that shares its memory. Operands end the list."""
        tensors = [slot for slot in self.names if slot.adapter and not slot.is_scratch]
        places = [tensors.index(slot) - len(tensors) for slot in aliased]
        return [f"actual[{place}] = expected[{place}]" for place in sorted(places)]

    def closeness(self, outline: Outline) -> str:
        """It has no nudges to tell rounding by, so it allows what they usually would."""
        settings, adapter = self.runner.settings, self.adapters[0]
        dtypes = [s.adapter.dtypes[v.dtype] for s, v in outline.values.items() if s.adapter]
        roundoff = max(ROUNDOFF.get(dtype, 0) for dtype in [*dtypes, *outline.dtypes])
        usual = min(256 * roundoff, 1 / 16)
        has_own = settings.rtol or settings.atol
        rtol, atol = (
            (settings.rtol, settings.atol) if has_own else (usual, usual * largest(outline))
        )
        comparison = adapter.assert_close.format(rtol=f"{rtol:.2g}", atol=f"{atol:.2g}")
        self.usual_comparisons.add(comparison.splitlines()[-1])
        return comparison

    def text(self, verdict: str, rtol: float, atol: float) -> str:
        """Less the lines that this case has no use for. A slight fault has its own tolerances."""
        if self.failure:
            return (
                f"raise SystemExit({f'this reproducer could not be written: {self.failure}'!r})\n"
            )
        notes = [f"print({f'Left out: {note}.'!r})\n" for note in dict.fromkeys(self.left_out)]
        calls, blocks = "".join(notes) + "\n".join(self.calls), []
        first = self.adapters[0]
        form = (rtol == 0 and first.assert_integers_close) or first.assert_close
        finer = form.format(rtol=f"{rtol:.3g}", atol=f"{atol:.3g}")
        for usual in self.usual_comparisons if atol else ():
            calls = calls.replace(usual, finer.splitlines()[-1])
        if verdict != "stray-write":
            calls = re.sub(r".*\buntouched\b.*\n", "", calls)
        for adapter in self.adapters:
            helpers = adapter.helpers.strip("\n")
            for option in ("conj", "neg"):
                if f"{option}=True" not in calls:
                    helpers = re.sub(rf", {option}=False|.* if {option} else .*\n", "", helpers)
            for name in ("storage", "strided"):
                helpers = helpers.replace(f"def {name}(", f"def {self.helper(name, adapter)}(")
            self.spell.imports += [
                adapter.import_line,
                "import itertools" * ("itertools" in helpers),
            ]
            blocks.append(helpers)
        versions = ", ".join(f"{adapter.name} {adapter.version}" for adapter in self.adapters)
        blocks = [f"# Seen with {versions}.\n{self.spell.preamble()}", *blocks, self.function]
        text = "\n\n\n".join([*blocks, calls]) + 'print("ok")\n'
        return re.sub(r"\n{4,}", "\n\n\n", text)


def largest(outline: Outline) -> float:
    """Of the floating inputs, whose roundings remain in a result that cancels."""
    sizes = [
        abs(number)
        for slot, value in outline.values.items()
        if slot.adapter and slot.role != "output" and slot.adapter.dtypes[value.dtype] in ROUNDOFF
        for number in slot.adapter.to_list(value)[:MOST_VALUES]
    ]
    return float(min(max(filter(math.isfinite, sizes), default=1), 64))


def placement(adapter: Adapter, layout: Layout) -> str:
    in_bytes = layout.strides, layout.offset
    strides, offset = in_bytes if adapter.strides_in_bytes else layout.in_elements()
    bits = ", conj=True" * bool(layout.conj) + ", neg=True" * bool(layout.neg)
    return f"strides={strides}, offset={offset}{bits}"
