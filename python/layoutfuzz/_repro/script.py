"""Describes a call for the generator of reproducers, as the plan in fuzz/explain/repro_plan.h."""

from __future__ import annotations

import json
import keyword
import sys
from typing import Any

from .._core import PACKAGE, ROUNDOFF, library
from .._emulation.state import EMULATION
from .._targets.call import Named, Node, Slot, source_of
from .._targets.objects import is_library
from .._targets.runner import Outline, Runner
from ..adapters import Adapter
from .source_text import HELPERS, SourceWriter

BUILT_INS = (
    "abs bytes complex dict float getattr int isinstance len list map object print repr str type "
    "vars zip"
)
MODULES = "base64 copy emulate_gpu mock mx np numpy os paddle pickle random sys torch zlib"


def plan_of(runner: Runner) -> str:
    """The plan as JSON. The case's tensors must be in place."""
    try:
        return json.dumps(Script(runner).describe(runner.outline(runner.views())))
    except Exception as error:
        return json.dumps({"failure": f"{type(error).__name__}: {error}"})


EMULATING = """\
import os
import sys

{path}try:
    from layoutfuzz import emulate_gpu
except ImportError:  # Triton's bare interpreter runs fewer kernels, and checks no access

    def emulate_gpu(**options):
        os.environ["TRITON_INTERPRET"] = "1"


emulate_gpu()  # as it was seen, on the interpreter of Triton {version}

"""


def emulation_text() -> str:
    """It comes before all other imports."""
    if not EMULATION.is_on:
        return ""
    path = "" if is_library("layoutfuzz") else f"sys.path.append({str(PACKAGE.parent)!r})\n"
    return EMULATING.format(path=path, version=sys.modules["triton"].__version__)


def emulation_plan(runner: Runner) -> dict[str, str]:
    if not EMULATION.is_on:
        return {}
    plan = {"stray_checker": "emulate_gpu(strict=True)  # any access outside a tensor raises\n"}
    if config := library().lfpy_config():
        plan["before_expected"] = f"emulate_gpu(config={runner.usage.oracles_config(config)})\n"
        plan["before_actual"] = f"emulate_gpu(config={config})  # of each autotuner\n"
    return plan


class Script:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        taken = {"result", *HELPERS, *BUILT_INS.split(), *MODULES.split(), *keyword.kwlist}
        self.source = SourceWriter(taken)
        self.names: dict[Slot, str] = {}

    def describe(self, outline: Outline) -> dict[str, Any]:
        call, source = self.runner.call, self.source
        # The function comes first, so that no operand takes a name that it refers to.
        for node in filter(None, (call.node, outline.reference)):
            source_of(node, source, lambda slot: "")
        for slot in outline.values:
            source(slot.holder)
        self.names = {slot: source.variable(slot.name) for slot in outline.values}
        # A call can have more tensors than the core varies. The others keep the example's values.
        fixed = {s: s.adapter for s in self.names if s.adapter and s not in self.runner.operands}
        body = [line for s, a in fixed.items() for line in self.fixed(s, a, outline.values[s])]
        statements, gradients = self.statements(outline, call.node)
        by_reference = outline.reference and body + self.statements(outline, outline.reference)[0]
        results = [*(f"repr({access})" for access in outline.others), *outline.results]
        results += [self.names[slot] for slot in fixed if not (slot.is_scratch or slot.is_reused)]
        if gradients:
            results.append(f"*[grad for grad in [{', '.join(gradients)}] if grad is not None]")
        source.imports += [adapter.import_line for adapter in call.adapters]
        known = {adapter.name: adapter.version for adapter in call.adapters}
        versions = ", ".join(f"{k} {v}" for k, v in (source.versions | known).items())
        forms = getattr(getattr(self.runner, "facts", None), "forms", [])
        set_up = "".join(dict.fromkeys(adapter.set_up for adapter in call.adapters))
        return {
            "preamble": f"# Seen with {versions}.\n{emulation_text()}{source.preamble()}{set_up}",
            **emulation_plan(self.runner),
            "promise_checker": call.adapters[0].promise_checker(),
            "taken": sorted(source.taken),
            "arguments": [self.argument(slot) for slot in self.names if slot not in fixed],
            "body": body + statements,
            "reference_body": by_reference or [],
            "results": results,
            "has_texts": bool(outline.others),
            "has_bytes": any(form.kind == "bytes" for form in forms),
            "count_varies": bool(gradients),
            "frameworks": {adapter.name: adapter.forms for adapter in call.adapters},
        }

    def fixed(self, slot: Slot, adapter: Adapter, tensor: Any) -> list[str]:
        name, layout = self.names[slot], slot.plainest
        lines = [f"{name} = {self.source.tensor(adapter, tensor)}"]
        if layout and not layout.is_contiguous:
            strides, offset = layout.in_elements()
            lines += adapter.restride.format(
                tensor=name,
                spare=self.source.variable(f"{name}_values"),
                count=layout.storage_elements(),
                strides=list(strides),
                offset=offset,
                byte_strides=list(layout.strides),
                byte_offset=layout.offset,
            ).splitlines()
        return lines

    def argument(self, slot: Slot) -> dict[str, Any]:
        adapter = slot.adapter
        if not adapter:
            return {"name": self.names[slot], "scalar": slot.name}
        natives = {name: adapter.native(name) for name in adapter.dtypes.values()}
        if slot.native is not None:
            natives = {slot.dtype: slot.native}
        return {
            "name": self.names[slot],
            "operand": self.runner.operands.index(slot),
            "framework": adapter.name,
            "tensor": adapter.literal,
            "dtypes": {name: adapter.spell_dtype(native) for name, native in natives.items()},
            "compared": slot in self.runner.call.slots and not (slot.is_scratch or slot.is_reused),
        }

    def variable(self, part: Slot | Named) -> str:
        return self.names[part] if isinstance(part, Slot) else self.source.variable(part.name)

    def place_in_module(self, slot: Slot) -> str:
        text = self.source(slot.holder)
        for step in slot.path.split("."):
            text = f"{text}.{step}" if step.isidentifier() else f"getattr({text}, {step!r})"
        return text

    def statements(self, outline: Outline, node: Node) -> tuple[list[str], list[str]]:
        """The statements that make the call and its backward pass, and the gradients after them."""
        names, lines, gradients = self.names, [], []
        for slot in self.runner.call.slots:
            name, adapter = names[slot], slot.adapter
            if slot.holder is not None:
                place = self.place_in_module(slot)
                lines += [f"{place}.data = {name}", f"{name} = {place}"]
            is_live = slot.tracked or slot.requires_grad
            value = outline.values[slot]
            if (
                is_live
                and adapter
                and value is not None
                and adapter.dtypes[value.dtype] in ROUNDOFF
            ):
                leaf, form, tracking = name, adapter.track_leaf, []
                if slot.needs_stand_in:
                    leaf, form = self.source.variable(f"{name}_leaf"), adapter.track_written
                    tracking.append(f"{name} = {name}.detach()")
                tracking += form.format(leaf=leaf, tensor=name).splitlines()
                tracking = [line for line in tracking if line != f"{name} = {name}"]
                gradient = f"{leaf}.grad"
                if slot.is_optional:  # an earlier call may lack it
                    tracking = [f"if {name} is not None:", *(f"    {line}" for line in tracking)]
                    gradient = f"None if {name} is None else {gradient}"
                lines += tracking
                gradients += [gradient] * slot.tracked
        building, call = source_of(node, self.source, self.variable)
        lines += [*building, f"result = {call}"]
        if outline.backward and (adapter := outline.backward[0][1].adapter):
            outputs = ", ".join(o if isinstance(o, str) else names[o] for o, _ in outline.backward)
            given = ", ".join(names[cotangent] for _, cotangent in outline.backward)
            lines.append(adapter.backward_line.format(outputs=outputs, gradients=given))
        return lines, gradients
