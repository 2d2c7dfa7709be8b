/* Writes a standalone NumPy or PyTorch script. Views are made natively over flat storage, since
 * DLPack and buffers change layouts in transit. */
#include "fuzz/explain/recipe.h"
#include "fuzz/explain/repro.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Of each storage, as in the helpers below. A huge layout spans more than there is memory. */
enum { FILLED_BYTES = 1 << 24 };

static const char NUMPY_HELPERS[] =
    "def view(storage, dtype, shape, strides, offset, values=None):\n"
    "    \"\"\"Strides and offset are in bytes.\"\"\"\n"
    "    t = np.ndarray(shape, dtype, storage, offset, strides)\n"
    "    if values is not None:\n"
    "        t[...] = np.array(values, dtype).reshape(shape)\n"
    "    return t\n\n\n"
    "def storage(size):\n"
    "    raw = np.zeros(size + 64, np.uint8)\n"
    "    raw[: 1 << 24] = 0x7B  # what the gaps hold\n"
    "    return raw[-raw.ctypes.data % 64 :][:size]\n\n\n"
    "def copy(t):\n"
    "    return np.array(t.tolist(), t.dtype).reshape(t.shape)\n\n\n"
    "def assert_close(actual, expected, tolerance, name):\n"
    "    of_largest, rtol, atol = tolerance\n"
    "    scale = np.abs(expected[np.isfinite(expected)].astype(complex)).max(initial=0)\n"
    "    assert actual.shape == expected.shape, name\n"
    "    if any(tolerance) and expected.dtype.kind in \"fc\":\n"
    "        np.testing.assert_allclose(actual, expected, rtol, atol + of_largest * scale, "
    "err_msg=name)\n"
    "    else:\n"
    "        np.testing.assert_array_equal(actual, expected, err_msg=name)\n";

static const char TORCH_HELPERS[] =
    "def view(storage, dtype, shape, strides, offset, values=None):\n"
    "    flat = storage.view(dtype)\n"
    "    t = flat.as_strided(shape, strides, offset)\n"
    "    for index, value in zip(itertools.product(*map(range, shape)), values or []):\n"
    "        flat[offset + sum(i * s for i, s in zip(index, strides))] = value\n"
    "    return t\n\n\n"
    "def storage(size):\n"
    "    raw = torch.empty(size, dtype=torch.uint8)\n"
    "    raw[: 1 << 24] = 0x7B  # what the gaps hold\n"
    "    return raw\n\n\n"
    "def copy(t):\n"
    "    return torch.tensor(t.tolist(), dtype=t.dtype).reshape(t.shape)\n\n\n"
    "def assert_close(actual, expected, tolerance, name):\n"
    "    inexact = expected.is_floating_point() or expected.is_complex()\n"
    "    of_largest, rtol, atol = tolerance if inexact else (0, 0, 0)\n"
    "    scale = max([abs(v) for v in expected[expected.isfinite()].tolist()], default=0)\n"
    "    torch.testing.assert_close(actual, expected, rtol=rtol, atol=atol + of_largest * scale,\n"
    "                               equal_nan=True, msg=lambda text: f\"{name}: {text}\")\n";

static const char CHECK[] =
    "\n\ndef run(tensors, scalars):\n"
    "    \"\"\"An output that the kernel has a parameter for is passed in; others are "
    "returned.\"\"\"\n"
    "    try:\n"
    "        parameters = inspect.signature(kernel).parameters\n"
    "    except ValueError:  # a built-in function\n"
    "        parameters = {}\n"
    "    passed = {name: tensors[name] for name in OUTPUTS if name in parameters}\n"
    "    returned = kernel(*[{**tensors, **scalars}[name] for name in INPUTS], **passed)\n"
    "    returned = returned if isinstance(returned, (tuple, list)) else [returned]\n"
    "    return {**tensors, **dict(zip([n for n in OUTPUTS if n not in passed], returned))}\n\n\n"
    "def check(tensors, scalars, storages, aliased=(), plain=None):\n"
    "    expected = run(plain or {name: copy(t) for name, t in tensors.items()}, scalars)\n"
    "    before = {name: copy(t) for name, t in tensors.items()}\n"
    "    gaps = [raw[: 1 << 24] * 1 for raw in storages]\n"
    "    actual = run(tensors, scalars)\n"
    "    for name in tensors:\n"
    "        if name in WRITTEN:\n"
    "            assert_close(copy(actual[name]), copy(expected[name]), TOLERANCE, name)\n"
    "        elif name not in aliased:\n"
    "            assert_close(copy(tensors[name]), before[name], (0, 0, 0), name + \" was "
    "modified\")\n"
    "    for name in WRITTEN:\n"
    "        tensors[name][...] = before[name]\n"
    "    for raw, was in zip(storages, gaps):\n"
    "        assert (raw[: len(was)] == was).all(), \"memory outside the elements was written\"\n";

static void write_real(FILE *to, double value) {
  if (isfinite(value))
    fprintf(to, value == floor(value) && fabs(value) < 1e15 ? "%.1f" : "%.17g", value);
  else
    fprintf(to, "float(\"%s\")", isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

static void write_values(FILE *to, const case_tensor *t, const void *values) {
  for (int64_t i = 0, count = layout_count(&t->layout); i < count; i++) {
    fputs(i == 0 ? "" : i % 8 ? ", " : ",\n          ", to);
    if (dtype_is_exact(t->type)) {
      fprintf(to, "%" PRId64, load_integer(t->type, values, i));
    } else if (DTYPES[t->type].parts == 1) {
      write_real(to, load_real(t->type, values, i));
    } else {
      for (int part = 0; part < 2; part++) {
        fputs(part ? ", " : "complex(", to);
        write_real(to, load_real(t->type, values, 2 * i + part));
      }
      fputc(')', to);
    }
  }
}

static void write_tuple(FILE *to, const int64_t *numbers, int count, int64_t unit) {
  if (count == 1)
    fprintf(to, ", (%" PRId64 ",)", numbers[0] / unit);
  else
    fprintf(to, ", %s", tuple_text(numbers, count, unit).text);
}

static void write_tensor(FILE *to, const signature *sig, const test_case *c, int index,
                         const value_set *inputs, bool for_torch) {
  const case_tensor *t = &c->tensors[index];
  const layout *l = &t->layout;
  const int64_t unit = for_torch ? l->item : 1;
  if (t->traits) write_comment(to, "    #", recipe_for(l).text);
  fprintf(to, "    \"%s\": view(memory[%d], %s.%s", sig->operands[index].name,
          t->alias == NONE ? index : t->alias, for_torch ? "torch" : "np",
          for_torch && t->type == DTYPE_BOOL ? "bool" : DTYPES[t->type].long_name);
  write_tuple(to, l->shape, l->rank, 1);
  write_tuple(to, l->strides, l->rank, unit);
  fprintf(to, ", %" PRId64, l->offset / unit);
  if (is_read(&sig->operands[index])) {
    fputs(",\n         [", to);
    write_values(to, t, inputs->of[index]);
    fputc(']', to);
  }
  fputs("),\n", to);
}

static void write_tensors(FILE *to, const char *name, const signature *sig, const test_case *c,
                          const value_set *inputs, bool for_torch) {
  bool is_partly_filled = false;
  fputs("\nmemory = [", to);
  for (int i = 0; i < sig->operand_count; i++) {
    int64_t bytes = 0;
    for (int j = 0; j < sig->operand_count; j++)
      if (j == i || c->tensors[j].alias == i)
        bytes = max64(bytes, layout_end(&c->tensors[j].layout));
    fprintf(to, "%sstorage(%" PRId64 ")", i ? ", " : "", round_up(bytes, 64) + 64);
    is_partly_filled |= bytes > FILLED_BYTES;
  }
  fputs("]\n", to);
  if (is_partly_filled)
    fputs("print(\"Left out: only the first 16 MiB of each storage are filled and checked.\")\n",
          to);
  fprintf(to, "%s = {\n", name);
  for (int i = 0; i < sig->operand_count; i++) write_tensor(to, sig, c, i, inputs, for_torch);
  fputs("}\n", to);
}

static void write_call(FILE *to, const witness *w, const test_case *c, const value_set *inputs,
                       bool for_torch) {
  const signature *sig = &w->file.target->sig;
  test_case plain;
  const bool has_twin = plain_twin(w, c, &plain);
  if (has_twin) write_tensors(to, "plain", sig, &plain, inputs, for_torch);
  write_tensors(to, "tensors", sig, c, inputs, for_torch);
  fputs("check(tensors, {", to);
  for (int i = 0, written = 0; i < sig->symbol_count; i++) {
    if (!is_scalar(&sig->symbols[i])) continue;
    fprintf(to, "%s\"%s\": ", written++ ? ", " : "", sig->symbols[i].name);
    if (sig->symbols[i].kind == SYMBOL_REAL)
      write_real(to, c->bound.values[i].real);
    else
      fprintf(to, "%" PRId64, c->bound.values[i].integer);
  }
  fputs(has_twin ? "}, memory, plain=plain" : "}, memory", to);
  for (int i = 0, written = 0; i <= sig->operand_count; i++) {
    if (i == sig->operand_count)
      fputs(written ? "])\n" : ")\n", to);
    else if (c->tensors[i].alias != NONE)
      fprintf(to, "%s\"%s\"", written++ ? ", " : ", aliased=[",
              sig->operands[c->tensors[i].alias].name);
  }
}

/* The names of the inputs, tensors and scalars alike, in the signature's order. */
static void write_input_names(FILE *to, const signature *sig, const char *quote) {
  for (int column = 0, written = 0; sig->text[column]; column++) {
    for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++)
      if (is_read(o) && o->column == column)
        fprintf(to, "%s%s%s%s", written++ ? ", " : "", quote, o->name, quote);
    for (const symbol *s = sig->symbols; s < sig->symbols + sig->symbol_count; s++)
      if (is_scalar(s) && s->column == column)
        fprintf(to, "%s%s%s%s", written++ ? ", " : "", quote, s->name, quote);
  }
}

static void write_names(FILE *to, const char *list, const signature *sig, bool inout_too) {
  fprintf(to, "%s = [", list);
  int written = 0;
  for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++)
    if (inout_too ? is_written(o) : !is_read(o))
      fprintf(to, "%s\"%s\"", written++ ? ", " : "", o->name);
  fputs("]\n", to);
}

static bool can_express(const signature *sig, const test_case *c, bool for_torch, error *err) {
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    bool negative = false;
    for (int d = 0; d < t->layout.rank; d++) negative |= t->layout.strides[d] < 0;
    if (!for_torch && t->type == DTYPE_BF16)
      return FAIL(err, "NumPy has no bfloat16; use --lang torch");
    if (for_torch && (negative || t->traits & TRAIT_MISALIGNED))
      return FAIL(err, "PyTorch cannot express the %s of '%s'; use --lang numpy",
                  negative ? "negative stride" : "misaligned address", sig->operands[i].name);
  }
  return true;
}

char *repro_in_python(executor *c, const witness *w, bool for_torch, error *err) {
  const signature *sig = &w->file.target->sig;
  char *text = NULL;
  size_t size;
  FILE *to = must(open_memstream(&text, &size));
  write_heading(to, "#", w);
  fputs(for_torch ? "import inspect\nimport itertools\n\nimport torch\n"
                  : "import inspect\n\nimport numpy as np\n",
        to);
  fputs("\nkernel = None  # FILL IN: the function under test, taking (", to);
  write_input_names(to, sig, "");
  fputs(")\n\nINPUTS = [", to);
  write_input_names(to, sig, "\"");
  fputs("]\n", to);
  write_names(to, "OUTPUTS", sig, false);
  write_names(to, "WRITTEN", sig, true);
  const tolerance allowed = repro_tolerance(w);
  fprintf(to,
          "TOLERANCE = %.3g, %.3g, %.3g  # of the largest element; of each; absolute\n\n\n%s%s\n",
          allowed.of_largest, allowed.relative, allowed.absolute,
          for_torch ? TORCH_HELPERS : NUMPY_HELPERS, CHECK);
  fputs("\nassert callable(kernel), \"fill in the marked line first\"", to);
  case_values values = {0};
  bool written = true;
  for (int n = 0; written && n <= w->file.before_count; n++) {
    written =
        can_express(sig, nth_call(w, n), for_torch, err) && fetch_inputs(c, w, n, &values, err);
    if (written) write_call(to, w, nth_call(w, n), &values.inputs, for_torch);
  }
  fputs("print(\"ok\")\n", to);
  case_values_free(&values);
  fclose(to);
  if (written) return text;
  free(text);
  return NULL;
}
