/* Makes the plan of a Python reproducer, or gets it from the target's worker. */
#include "fuzz/explain/repro_plan.h"

#include "fuzz/explain/recipe.h"

#include <ctype.h>
#include <string.h>

/* A framework that lacks the last group of forms gets the longer script with --plain too. */
static const struct {
  const char *key, *numpy, *torch;
} FORMS[] = {
    {"copy", "{name}.copy()", "{name}.clone()"},
    {"storage_helper",
     "def numpy_bytes(size, fill):\n"
     "    raw = np.zeros(size + 320, np.uint8)\n"
     "    raw[: 1 << 24] = fill\n"
     "    return raw[-raw.ctypes.data % 64 :][: size + 256]  # 128 spare bytes on each side\n",
     "def torch_bytes(size, fill, like):\n"
     "    raw = like.new_empty(size + 128 - size % 16, dtype=torch.uint8)\n"
     "    raw[: 1 << 24] = fill\n"
     "    return raw\n"},
    /* In place of that, where a clause asks for an alignment. */
    {"page_storage_helper",
     "def numpy_bytes(size, fill):\n"
     "    raw = np.zeros(size + 256 + 4096, np.uint8)\n"
     "    raw[: 1 << 24] = fill\n"
     "    return raw[-(raw.ctypes.data + 128) % 4096 :][: size + 256]  # byte 128 starts a page\n",
     "def torch_bytes(size, fill, like):\n"
     "    from mmap import mmap  # whose memory starts a page\n"
     "    raw = torch.frombuffer(mmap(-1, size + 128 - size % 16), dtype=torch.uint8)\n"
     "    raw[: 1 << 24] = fill\n"
     "    return raw.to(like.device)\n"},
    {"allocate", "numpy_bytes({size}, {fill})", "torch_bytes({size}, {fill}, {name})"},
    /* Views are made over flat storage, since DLPack and buffers change layouts in transit. */
    {"make_view",
     "np.ndarray({shape}, {view_dtype}, {storage}, 128 + {byte_offset}, {byte_strides})",
     "{storage}.view({dtype}).as_strided({shape}, {strides}, {offset}){lazy}.detach()"},
    {"assign", "{view}[{part}] = {source}", "{view}[{part}] = {source}"},
    {"same_bytes", "np.array_equal({storage}{filled}, {untouched}{filled})",
     "torch.equal({storage}{filled}, {untouched}{filled})"},
    {"comparison_helper",
     "def assert_agrees(got, want, rtol, atol):\n"
     "    got, want = (np.ma.filled(list(v) if type(v) is bytes else v, 0) for v in (got, want))\n"
     "    assert got.shape == want.shape\n"
     "    if rtol == 0 and want.dtype.kind in \"iu\":  # floats would round large integers\n"
     "        assert not np.any(abs(got.astype(object) - want.astype(object)) > atol), (got, "
     "want)\n"
     "    else:\n"
     "        np.testing.assert_allclose(got * 1, want * 1, rtol, atol)\n",
     "def assert_agrees(got, want, rtol, atol):\n"
     "    torch.testing.assert_close(got, want, rtol=rtol, atol=atol, equal_nan=True)\n"},
    {"like_result", "np.asarray({want})",
     "torch.as_tensor({want}).to({got}.dtype) if torch.is_tensor({got}) else {want}"},
    /* They open that helper if there are opaque, 8-bit floating or wide unsigned tensors. */
    {"rare_dtype_lines",
     "    if np.asarray(want).dtype.kind == \"V\":  # opaque bytes must be equal\n"
     "        got, want, rtol, atol = got.tobytes(), want.tobytes(), 0, 0\n",
     "    kind = str(getattr(want, \"dtype\", \"\"))\n"
     "    if \"float8\" in kind or \"uint\" in kind:  # PyTorch has few operations on these\n"
     "        assert got.dtype == want.dtype\n"
     "        got, want = (v.long() if \"uint\" in kind else v.float() for v in (got, want))\n"
     "        rtol, atol = (0, 0) if kind == \"torch.uint8\" else (rtol, atol)\n"},
    /* Without these two, an opaque tensor is one of bytes with one more dim. */
    {"opaque_dtype", "\"V{item}\"", NULL},
    {"opaque_tensor", "np.array({values}, np.uint8).view({dtype}).reshape({shape})", NULL},

    {"full", "np.full({extents}, {filler}, {dtype})", "{name}.new_full({extents}, {filler})"},
    {"permute", ".transpose", ".permute"},
    {"flat_view", "np.ndarray({shape}, {dtype}, {storage}, {byte_offset}, {byte_strides})",
     "{storage}.as_strided({shape}, {strides}, {offset})"},
    {"assert_close", "np.testing.assert_allclose({got}, {want}, rtol={rtol}, atol={atol})",
     "torch.testing.assert_close({got}, {want}, rtol={rtol}, atol={atol}, equal_nan=True)"},
    {"assert_equal", "np.testing.assert_array_equal({got}, {want})",
     "torch.testing.assert_close({got}, {want}, rtol=0, atol=0, equal_nan=True)"},
};

static const char RESERVED[] =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield np torch inspect kernel outputs_of run numpy_bytes torch_bytes assert_agrees bytes "
    "callable complex dict float int isinstance iter len list map next object print tuple type zip "
    "abs getattr str";

static const char OUTPUTS_HELPER[] =
    "\n\n\ndef outputs_of(inputs, outputs):\n"
    "    \"\"\"An output that the kernel has a parameter for is passed in; others are "
    "returned.\"\"\"\n"
    "    try:\n"
    "        parameters = inspect.signature(kernel).parameters\n"
    "    except ValueError:  # a built-in function\n"
    "        parameters = {}\n"
    "    passed = {name: tensor for name, tensor in outputs.items() if name in parameters}\n"
    "    returned = kernel(*inputs, **passed)\n"
    "    returned = iter(returned if isinstance(returned, (tuple, list)) else [returned])\n"
    "    return [passed[name] if name in passed else next(returned) for name in outputs]";

json_t *builtin_forms(const char *framework) {
  const bool is_torch = strcmp(framework, "torch") == 0;
  if (!is_torch && strcmp(framework, "numpy") != 0) return NULL;
  json_t *forms = json_object();
  for (int i = 0; i < COUNT_OF(FORMS); i++)
    json_object_set_new(forms, FORMS[i].key, /* which ignores NULL */
                        json_string(is_torch ? FORMS[i].torch : FORMS[i].numpy));
  return forms;
}

json_t *take_name(json_t *taken, const char *stem, const char *suffix) {
  TEXT_BUFFER(name);
  for (; *stem; stem++) text_add(&name, "%c", isalnum((unsigned char)*stem) ? *stem : '_');
  for (text_add(&name, "%s", suffix); lists(taken, name.chars);) text_add(&name, "_");
  json_array_append_new(taken, json_string(name.chars));
  return json_string(name.chars);
}

json_t *plan_from_worker(executor *ex, const witness *found, error *err) {
  AUTO_FREE char *text = NULL;
  outcome seen;
  executor_judge(ex, &(case_file){.target = found->file.target, .c = found->file.c},
                 (query){.script = &text, .is_needed = true}, &seen);
  json_auto_t *plan = text ? json_loads(text, 0, NULL) : NULL;
  if (json_object_get(plan, "arguments")) return json_incref(plan);
  error_set(err, "the reproducer could not be written: %s%s\n%s", text_at(plan, "failure"),
            seen.detail, ex->last_output);
  return NULL;
}

static const char *dtype_name(dtype type, bool is_torch) {
  return is_torch ? DTYPES[type].torch_name : DTYPES[type].numpy_name;
}

static bool can_express(const signature *sig, const test_case *c, bool is_torch, error *err) {
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *tensor = &c->tensors[i];
    if (is_absent(&c->bound, i)) continue;
    const char *other_name = dtype_name(tensor->type, !is_torch);
    if (!dtype_name(fill_dtype(tensor->type), is_torch))
      return FAIL(err, "%s has no %s; use --lang %s", is_torch ? "PyTorch" : "NumPy",
                  other_name ? other_name : DTYPES[tensor->type].name,
                  !other_name ? "c"
                  : is_torch  ? "numpy"
                              : "torch");
    bool negative = false;
    for (int d = 0; d < tensor->layout.rank; d++) negative |= tensor->layout.strides[d] < 0;
    const char *obstacle = negative                            ? "negative stride"
                           : dtype_is_opaque(tensor->type)     ? NULL
                           : has_byte_strides(&tensor->layout) ? "byte strides"
                           : tensor->traits & TRAIT_MISALIGNED ? "misaligned address"
                                                               : NULL;
    if (is_torch && obstacle)
      return FAIL(err, "PyTorch cannot express the %s of '%s'; use --lang numpy", obstacle,
                  sig->operands[i].name);
  }
  return true;
}

/* The tensors and the scalars, in the signature's order. */
static json_t *list_arguments(const signature *sig, const char *framework, json_t *taken) {
  const bool is_torch = strcmp(framework, "torch") == 0;
  json_auto_t *arguments = json_array(), *dtypes = json_object();
  for (dtype type = 0; type < DTYPE_COUNT; type++)
    if (dtype_name(type, is_torch))
      SET_TEXT(dtypes, DTYPES[type].name, "%s.%s", is_torch ? "torch" : "np",
               dtype_name(type, is_torch));
  const char *tensor = is_torch ? "torch.tensor({values}, dtype={dtype}).reshape({shape})"
                                : "np.array({values}, {dtype}).reshape({shape})";
  for (int column = 0; sig->text[column]; column++) {
    for (int i = 0; i < sig->operand_count; i++)
      if (sig->operands[i].column == column)
        json_array_append_new(arguments,
                              json_pack("{sosisssssOsb}", "name",
                                        take_name(taken, sig->operands[i].name, ""), "operand", i,
                                        "framework", framework, "tensor", tensor, "dtypes", dtypes,
                                        "compared", is_read(&sig->operands[i])));
    for (const symbol *s = sig->symbols; s < sig->symbols + sig->symbol_count; s++)
      if (is_scalar(s) && s->column == column)
        json_array_append_new(arguments, json_pack("{soss}", "name", take_name(taken, s->name, ""),
                                                   "scalar", s->name));
  }
  return json_incref(arguments);
}

/* Whether the fault can show only if the kernel writes into tensors that it is given. */
static bool needs_given_outputs(const witness *found) {
  const signature *sig = &found->file.target->sig;
  for (int i = 0; i < sig->operand_count; i++)
    if (!is_read(&sig->operands[i]) &&
        (found->file.c.tensors[i].traits || sig->operands[i].optional ||
         (i == found->outcome.operand && found->outcome.verdict != VERDICT_WRONG_VALUE)))
      return true;
  return false;
}

json_t *plan_with_blank(const witness *found, const char *framework, bool plain, error *err) {
  const case_file *file = &found->file;
  const signature *sig = &file->target->sig;
  const bool is_torch = strcmp(framework, "torch") == 0;
  for (int n = 0; n <= file->before_count; n++)
    if (!can_express(sig, n ? &file->before[n - 1] : &file->c, is_torch, err)) return NULL;
  AUTO_LIST reserved = {0};
  list_split(&reserved, RESERVED, " ");
  json_t *taken = list_to_json(&reserved);
  json_t *arguments = list_arguments(sig, framework, taken);

  TEXT_BUFFER(inputs);
  TEXT_BUFFER(outputs);
  TEXT_BUFFER(outputs_by_name);
  EACH_ITEM(argument, arguments) {
    const char *name = text_at(argument, "name");
    const bool is_input = flag_at(argument, "compared") || json_object_get(argument, "scalar");
    text_join(is_input ? &inputs : &outputs, ", ", "%s", name);
    if (!is_input) text_join(&outputs_by_name, ", ", "%s=%s", name, name);
  }
  TEXT_BUFFER(call);
  TEXT_BUFFER(preamble);
  text_add(&preamble, "%s%s\n\nkernel = None  # FILL IN: the function under test, ",
           plain ? "" : "import inspect\n\n", is_torch ? "import torch" : "import numpy as np");
  if (!plain) {
    text_add(&call, "[%s] = outputs_of([%s], dict(%s))", text_of(&outputs), text_of(&inputs),
             text_of(&outputs_by_name));
    text_add(&preamble, "taking (%s)\nassert callable(kernel), \"fill in the marked line first\"%s",
             text_of(&inputs), OUTPUTS_HELPER);
  } else if (outputs.length && !needs_given_outputs(found)) {
    text_add(&preamble, "as in %s",
             text_add(&call, "%s = kernel(%s)", outputs.chars, text_of(&inputs)));
  } else {
    if (outputs.length) text_join(&inputs, ", ", "%s", outputs.chars);
    text_add(&preamble, "as in %s", text_add(&call, "kernel(%s)", text_of(&inputs)));
  }
  return json_pack("{sssosos[s]s[s*]sb}", "preamble", preamble.chars, "taken", taken, "arguments",
                   arguments, "body", call.chars, "results", outputs.chars, "watch_all", !plain);
}
