/* The calls, comments, numbers and tolerances that all reproducers share. */
#include "fuzz/explain/repro_parts.h"

#include "oracle/memory/storage.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool write_each_call(executor *ex, const witness *found, call_writer write, void *context,
                     error *err) {
  const case_file *file = &found->file;
  AUTO_VALUES values = {0};
  repro_call call = {.found = found, .sig = &file->target->sig, .inputs = &values.inputs};
  for (; call.number <= file->before_count; call.number++) {
    call.given = call.number < file->before_count ? &file->before[call.number] : &file->c;
    outcome seen;
    if (!draw_inputs(ex, file->target, call.given, &values, &seen))
      return FAIL(err, "the case has no inputs: %s", seen.detail);
    if (!case_in_plain_forms(call.sig, call.given, &found->outcome.plain, &call.twin))
      case_in_plain_forms(call.sig, call.given, &(plain_forms){0}, &call.twin);
    write(context, &call);
  }
  return true;
}

int64_t shared_storage_bytes(const signature *sig, const test_case *c, int index) {
  int64_t bytes = 0;
  for (int i = 0; i < sig->operand_count; i++)
    if (storage_holder(c, i) == storage_holder(c, index))
      bytes = max64(bytes, layout_end(&c->tensors[i].layout));
  return bytes;
}

void write_comment(text_buffer *out, const char *opener, const char *format, ...) {
  TEXT_BUFFER(line);
  va_list args;
  va_start(args, format);
  const char *text = text_add_list(&line, format, args);
  va_end(args);
  text_add(out, "%s ", opener);
  for (; *text; text++) {
    const unsigned char c = (unsigned char)*text;
    /* Python would take "coding: NAME" for the encoding of the file. */
    if ((c == ':' || c == '=') && !strcmp(opener, "#") && text_ends_with(out->chars, "coding"))
      text_add(out, " ");
    text_add(out, "%c", c < ' ' || c == 0x7f ? ' ' : c);
    /* In C a backslash, or the trigraph for one, joins the next line to this. */
    if (!text[1] && (c == '\\' || c == '/' || c <= ' ')) text_add(out, " #");
  }
  text_add(out, "\n");
}

void write_heading(text_buffer *out, const char *opener, const witness *found, bool plain) {
  const target *tested = found->file.target;
  const char *detail = found->outcome.detail;
  const char *purpose =
      "Runs a kernel on one memory layout and on contiguous copies of the same values.";
  if (!plain)
    text_add(out, "%s %s\n%s It fails while the two disagree.\n", opener, purpose, opener);
  write_comment(out, opener, "%s, variant %s: %s%s%s", tested->name,
                tested->variants[found->cause.variant].name, VERDICT_NAMES[found->outcome.verdict],
                plain && *detail ? ": " : "", plain ? detail : "");
  if (!plain && *detail) write_comment(out, opener, "%s", detail);
}

void write_separator(text_buffer *out, int64_t item, const char *separator,
                     const char *line_break) {
  enum { FULL_LINE = 72 };
  if (item == 0) return;
  const bool is_full =
      out->length > FULL_LINE && !strchr(out->chars + out->length - FULL_LINE, '\n');
  text_add(out, "%s", is_full ? line_break : separator);
}

phrase numbers_text(const int64_t *numbers, int count, int64_t unit) {
  phrase out = {""};
  for (int i = 0; i < count; i++) APPEND(out.text, "%s%" PRId64, i ? ", " : "", numbers[i] / unit);
  return out;
}

phrase real_text(dtype type, double value) {
  static const int digits[] = {6, 9, 17};
  phrase out;
  for (int i = 0; i < COUNT_OF(digits); i++) {
    PRINT_TO(out.text, "%.*g", digits[i], value);
    if (round_to(type, strtod(out.text, NULL)) == value) break;
  }
  if (!strpbrk(out.text, ".en")) APPEND(out.text, ".0");
  return out;
}

/* The largest floating input, held at 64. A result that cancels to near 0 still carries rounding
 * errors of that scale. */
static double largest_input(const repro_call *call) {
  double largest = 0;
  for (int i = 0; i < call->sig->operand_count; i++)
    if (is_read(&call->sig->operands[i]) && !dtype_is_exact(call->given->tensors[i].type))
      largest = fmax(largest, largest_size(&call->given->tensors[i], call->inputs->of[i]));
  return largest > 0 ? fmin(largest, 64) : 1;
}

tolerance repro_tolerance(const repro_call *call) {
  const target *tested = call->found->file.target;
  const outcome *seen = &call->found->outcome;
  const bool has_own = has_own_tolerance(tested);
  const double usual = usual_tolerance(tested, call->given);
  if (seen->slight_error == 0 || usual == 0)
    return has_own ? (tolerance){tested->rtol, tested->atol}
                   : (tolerance){usual, usual * largest_input(call)};
  /* The error is above the oracle's relative bound. Allowing half of that bound plus just under
   * half of the error therefore still leaves the error too large. */
  const double roundoff = DTYPES[call->given->tensors[seen->operand].type].roundoff;
  return (tolerance){(has_own ? tested->rtol : FEW_ROUNDINGS * roundoff) / 2,
                     seen->slight_error / 2.1};
}

void write_c_string(text_buffer *out, const char *text) {
  text_add(out, "\"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    text_add(out, *c < ' ' || *c > '~' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
  text_add(out, "\"");
}

static phrase c_number_text(dtype type, const void *values, int64_t index) {
  phrase out;
  if (is_written_as_bits(type)) {
    PRINT_TO(out.text, "0x%04x", (uint16_t)load_integer(DTYPE_I16, values, index));
  } else if (dtype_is_exact(type)) {
    const int64_t integer = load_integer(type, values, index);
    PRINT_TO(out.text, integer == INT64_MIN ? "INT64_MIN" : "%" PRId64, integer);
  } else {
    const double real = load_real(type, values, index);
    if (isfinite(real)) return real_text(type, real);
    PRINT_TO(out.text, "%s%s", signbit(real) ? "-" : "", isnan(real) ? "NAN" : "INFINITY");
  }
  return out;
}

void write_c_values(text_buffer *out, dtype type, const void *values, int64_t elements) {
  text_add(out, "{");
  for (int64_t i = 0; i < elements * DTYPES[type].parts; i++) {
    write_separator(out, i, ", ", ",\n          ");
    text_add(out, "%s", c_number_text(type, values, i).text);
  }
  text_add(out, "}");
}

phrase c_dtype_text(dtype type) {
  static const char *const names[UINT8_MAX + 1] = {
      [kDLInt] = "kDLInt",       [kDLUInt] = "kDLUInt",       [kDLFloat] = "kDLFloat",
      [kDLBfloat] = "kDLBfloat", [kDLComplex] = "kDLComplex", [LF_BOOL] = "LF_BOOL"};
  const uint8_t code = DTYPES[type].code;
  phrase out;
  PRINT_TO(out.text, "{%s, %d, 1}", names[code] ? names[code] : path_of("%d", code).text,
           (int)(8 * DTYPES[type].bytes));
  return out;
}

phrase c_symbol_text(const repro_call *call, int symbol_index) {
  const bool is_real = call->sig->symbols[symbol_index].kind == SYMBOL_REAL;
  return c_number_text(is_real ? DTYPE_F64 : DTYPE_I64, call->given->bound.values, symbol_index);
}
