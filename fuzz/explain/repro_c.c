/* Fills in templates/repro.c, whose marked part is the case. */
#include "fuzz/explain/recipe.h"
#include "fuzz/explain/repro.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char CASE_BEGINS[] = "/* The case. */\n", CASE_ENDS[] = "/* What runs it. */\n";

static void write_string(FILE *to, const char *text) {
  fputc('"', to);
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    fprintf(to, *c < ' ' || *c > '~' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
  fputc('"', to);
}

static void write_real(FILE *to, double value) {
  if (isfinite(value))
    fprintf(to, value == 0 && signbit(value) ? "%.1f" : "%.17g", value);
  else
    fputs(isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY", to);
}

static void write_values(FILE *to, const case_tensor *t, const void *values) {
  static const char *const types[DTYPE_COUNT] = {"uint16_t", "uint16_t", "float",   "double",
                                                 "float",    "double",   "int8_t",  "uint8_t",
                                                 "int16_t",  "int32_t",  "int64_t", "uint8_t"};
  const bool is_half = t->type == DTYPE_F16 || t->type == DTYPE_BF16;
  fprintf(to, "(const %s[]){", types[t->type]);
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    fputs(i == 0 ? "" : i % 8 ? ", " : ",\n          ", to);
    const int64_t integer = dtype_is_exact(t->type) ? load_integer(t->type, values, i) : 0;
    if (is_half)
      fprintf(to, "0x%04x", (unsigned)(uint16_t)load_integer(DTYPE_I16, values, i));
    else if (dtype_is_exact(t->type))
      fprintf(to, integer == INT64_MIN ? "INT64_MIN" : "%" PRId64, integer);
    else
      write_real(to, load_real(t->type, values, i));
  }
  fputc('}', to);
}

static void write_dims(FILE *to, const char *field, const int64_t *numbers, int count,
                       int64_t unit) {
  for (int d = 0; d < count; d++) fprintf(to, "%s%" PRId64, d ? ", " : field, numbers[d] / unit);
  if (count) fputc('}', to);
}

static void write_tensor(FILE *to, const signature *sig, const test_case *c, int index,
                         const test_case *plain, const value_set *inputs) {
  const operand *o = &sig->operands[index];
  const case_tensor *t = &c->tensors[index];
  const layout *l = &t->layout;
  static const char *const codes[] = {
      [kDLInt] = "kDLInt",       [kDLUInt] = "kDLUInt",       [kDLFloat] = "kDLFloat",
      [kDLBfloat] = "kDLBfloat", [kDLComplex] = "kDLComplex", [LF_BOOL] = "LF_BOOL"};
  if (t->traits) write_comment(to, "     //", recipe_for(l).text);
  fprintf(to, "     {\"%s\", .dtype = {%s, %d, 1}, .rank = %d", o->name,
          codes[DTYPES[t->type].code], (int)(8 * l->item), l->rank);
  write_dims(to, ", .shape = {", l->shape, l->rank, 1);
  write_dims(to, ", .strides = {", l->strides, l->rank, l->item);
  if (l->offset) fprintf(to, ",\n      .byte_offset = %" PRId64, l->offset);
  if (plain) {
    const layout *twin = &plain->tensors[index].layout;
    fprintf(to, ",\n      .has_plain_layout = true, .plain_offset = %" PRId64, twin->offset);
    write_dims(to, ", .plain_strides = {", twin->strides, l->rank, l->item);
  }
  if (t->alias != NONE) fprintf(to, ", .alias = \"%s\"", sig->operands[t->alias].name);
  if (is_written(o)) fputs(", .written = true", to);
  if (t->has_fill) {
    const case_tensor one = {.type = t->type};
    fputs(",\n      .fill = ", to);
    write_values(to, &one, t->fill);
  }
  if (is_read(o) && layout_count(l)) {
    fputs(",\n      .values = ", to);
    write_values(to, t, inputs->of[index]);
  }
  fputs("},\n", to);
}

static void write_call(FILE *to, const witness *w, const test_case *c, const value_set *inputs) {
  const signature *sig = &w->file.target->sig;
  test_case twin;
  const test_case *plain = plain_twin(w, c, &twin) ? &twin : NULL;
  fputs("    {.tensors = {\n", to);
  for (int i = 0; i < sig->operand_count; i++) write_tensor(to, sig, c, i, plain, inputs);
  fputs("     }", to);
  int written = 0;
  for (int i = 0; i < sig->symbol_count; i++) {
    const symbol *s = &sig->symbols[i];
    if (s->kind == SYMBOL_GROUP) continue;
    fprintf(to, "%s{\"%s\", ", written++ ? ", " : ",\n     .numbers = {", s->name);
    if (s->kind == SYMBOL_REAL)
      fprintf(to, ".real = %.17g}", c->bound.values[i].real);
    else
      fprintf(to,
              c->bound.values[i].integer == INT64_MIN ? ".integer = INT64_MIN}"
                                                      : ".integer = %" PRId64 "}",
              c->bound.values[i].integer);
  }
  fputs(written ? "}},\n" : "},\n", to);
}

static bool write_case(FILE *to, executor *c, const witness *w, error *err) {
  const target *t = w->file.target;
  fputs("#define TARGET ", to);
  write_string(to, t->name);
  fputs("\n#define VARIANT ", to);
  write_string(to, t->variants[w->cause.variant].name);
  const tolerance allowed = repro_tolerance(w);
  fprintf(to, "\n#define TOLERANCE %.3g /* of the largest element */\n", allowed.of_largest);
  fprintf(to, "#define RTOL %.3g\n#define ATOL %.3g\n", allowed.relative, allowed.absolute);
  fprintf(to, "#define TIMEOUT_SECONDS %.0f\n", ceil(c->timeout));
  fputs("static const lf_call CALLS[] = {\n", to);
  case_values values = {0};
  bool fetched = true;
  for (int n = 0; n <= w->file.before_count && (fetched = fetch_inputs(c, w, n, &values, err)); n++)
    write_call(to, w, nth_call(w, n), &values.inputs);
  case_values_free(&values);
  fputs("};\n\n", to);
  return fetched;
}

char *repro_in_c(executor *c, const witness *w, const char *build_command, error *err) {
  size_t size;
  const path name = installed_path("share/layoutfuzz/templates/repro.c");
  char *template = read_file(name.text, 1 << 20, &size, err), *text = NULL;
  if (!template) return NULL;
  const char *body = strchr(template, '\n'), *begins = strstr(template, CASE_BEGINS),
             *ends = strstr(template, CASE_ENDS);
  if (!body || !begins || !ends) die("%s is damaged", name.text);
  FILE *to = must(open_memstream(&text, &size));
  write_heading(to, "//", w);
  write_comment(to, "//", "Build and run it with:");
  write_comment(to, "//  ", build_command);
  fprintf(to, "%.*s%s", (int)(begins - body), body, CASE_BEGINS);
  const bool written = write_case(to, c, w, err);
  fputs(ends, to);
  fclose(to);
  free(template);
  if (written) return text;
  free(text);
  return NULL;
}
