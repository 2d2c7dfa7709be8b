/* Writes the cmocka reproducer: templates/repro.c, with the case in place of its marked part. */
#include "fuzz/explain/recipe.h"
#include "fuzz/explain/repro.h"
#include "fuzz/explain/repro_parts.h"
#include "fuzz/source/installation.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char CASE_BEGINS[] = "/* The case. */\n", CASE_ENDS[] = "/* What runs it. */\n";

static void write_tensor(text_buffer *out, const repro_call *call, const test_case *plain,
                         int index) {
  const operand *declared = &call->sig->operands[index];
  const case_tensor *tensor = &call->given->tensors[index];
  const layout *l = &tensor->layout, *twin = &plain->tensors[index].layout;
  if (is_absent(&call->given->bound, index)) {
    text_add(out, "     {\"%s\", .absent = true},\n", declared->name);
    return;
  }
  const bool in_bytes = has_byte_strides(l) || has_byte_strides(twin);
  if (tensor->traits || tensor->forced) write_comment(out, "     //", "%s", recipe_for(l).text);
  text_add(out, "     {\"%s\", .dtype = %s, .fraction_bits = %d, .rank = %d", declared->name,
           c_dtype_text(tensor->type).text, DTYPES[tensor->type].fraction_bits, l->rank);
  if (l->rank)
    text_add(out, ",\n      .shape = {%s}, .strides = {%s}, .plain_strides = {%s}%s",
             numbers_text(l->shape, l->rank, 1).text,
             numbers_text(l->strides, l->rank, in_bytes ? 1 : l->item).text,
             numbers_text(twin->strides, l->rank, in_bytes ? 1 : l->item).text,
             in_bytes ? ", .in_bytes = true" : "");
  if (declared->overread) text_add(out, ", .overread = %" PRId64, declared->overread);
  if (l->offset) text_add(out, ",\n      .byte_offset = %" PRId64, l->offset);
  if (twin->offset) text_add(out, ", .plain_offset = %" PRId64, twin->offset);
  if (tensor->alias != NONE)
    text_add(out, ", .alias = \"%s\"", call->sig->operands[tensor->alias].name);
  if (is_written(declared)) text_add(out, ", .written = true");
  if (tensor->has_fill) {
    text_add(out, ",\n      .fill = (const %s[])", DTYPES[tensor->type].c_type);
    write_c_values(out, fill_dtype(tensor->type), tensor->fill, 1);
  }
  if (is_read(declared) && layout_count(l)) {
    text_add(out, ",\n      .values = (const %s[])", DTYPES[tensor->type].c_type);
    write_c_values(out, tensor->type, call->inputs->of[index], layout_count(l));
  }
  text_add(out, "},\n");
}

static void write_call(void *context, const repro_call *call) {
  text_buffer *out = context;
  const signature *sig = call->sig;
  test_case plain;
  oracle_case(call, &plain);
  text_add(out, "    {.tensors = {\n");
  for (int i = 0; i < sig->operand_count; i++) write_tensor(out, call, &plain, i);
  text_add(out, "     }");
  int written = 0;
  for (int i = 0; i < sig->symbol_count; i++)
    if (sig->symbols[i].kind != SYMBOL_GROUP)
      text_add(out, "%s{\"%s\", %s}", written++ ? ", " : ",\n     .numbers = {",
               sig->symbols[i].name, c_symbol_text(call, i).text);
  text_add(out, "%s},\n", written ? "}" : "");
  if (call->number < call->found->file.before_count) return;

  /* The test finds the largest expected element itself, and so needs no other bound. */
  const bool is_fitted = has_fitted_tolerance(call);
  const tolerance fitted = is_fitted ? repro_tolerance(call) : (tolerance){0};
  text_add(out, "};\n#define TOLERANCE %.3g /* of the largest element */\n",
           is_fitted ? 0 : usual_tolerance(call->found->file.target, call->given));
  text_add(out, "#define RTOL %.3g\n#define ATOL %.3g\n\n", fitted.relative, fitted.absolute);
}

char *repro_in_c(executor *ex, const witness *found, const repro_build *build, error *err) {
  size_t size;
  const path name = installed_path("share/layoutfuzz/templates/repro.c");
  AUTO_FREE char *template = read_file(name.text, 1 << 20, &size, err);
  if (!template) return NULL;
  const char *body = strchr(template, '\n'), *begins = strstr(template, CASE_BEGINS),
             *ends = strstr(template, CASE_ENDS);
  if (!body || !begins || !ends) die("%s is damaged", name.text);
  const target *tested = found->file.target;
  TEXT_BUFFER(out);
  write_heading(&out, "//", found, false);
  write_comment(&out, "// Build and run it with:\n//  ", "%s", build->command);
  text_add(&out, "%.*s%s#define TARGET ", (int)(begins - body), body, CASE_BEGINS);
  write_c_string(&out, tested->name);
  text_add(&out, "\n#define VARIANT ");
  write_c_string(&out, tested->variants[found->cause.variant].name);
  text_add(&out, "\n#define TIMEOUT_SECONDS %.0f\n", ceil(ex->timeout));
  text_add(&out, "#define DEVICE %s\n", c_device_text(&tested->sig));
  write_refusal_guard(&out, tested);
  text_add(&out, "static const lf_call CALLS[] = {\n");
  if (!write_each_call(ex, found, write_call, &out, err)) return NULL;
  text_add(&out, "%s", ends);
  return text_take(&out);
}
