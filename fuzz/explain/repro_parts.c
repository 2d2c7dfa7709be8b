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

void oracle_case(const repro_call *call, test_case *seen) {
  const target *tested = call->found->file.target;
  case_copy(call->sig, seen, &call->twin);
  if (call->sig->constrained && tested->reference &&
      tested->reference != tested->variants[call->found->cause.variant].kernel)
    case_make_row_major(call->sig, seen);
}

bool has_optional_tensor(const signature *sig) {
  for (int i = 0; i < sig->operand_count; i++)
    if (sig->operands[i].optional) return true;
  return false;
}

int64_t largest_alignment(const signature *sig) {
  int64_t bytes = 0;
  for (int i = 0; i < sig->operand_count; i++) bytes = max64(bytes, sig->operands[i].alignment);
  return bytes;
}

int64_t shared_storage_bytes(const signature *sig, const test_case *c, int index) {
  int64_t bytes = 0;
  for (int i = 0; i < sig->operand_count; i++)
    if (storage_holder(c, i) == storage_holder(c, index))
      bytes = max64(bytes, readable_end(&sig->operands[i], &c->tensors[i].layout));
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
  if (!plain)
    text_add(out,
             "%s Runs a kernel on one memory layout and on %s of the same values.\n"
             "%s It fails while the two disagree.\n",
             opener, plain_copies_text(&tested->sig), opener);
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

/* Such a result may be stored as either neighbour, which is more than the usual tolerance. */
static bool fails_in_eight_bits(const repro_call *call) {
  const outcome *seen = &call->found->outcome;
  return seen->verdict == VERDICT_WRONG_VALUE && seen->operand != NONE &&
         is_eight_bit_float(call->given->tensors[seen->operand].type) &&
         !has_own_tolerance(call->found->file.target);
}

bool has_fitted_tolerance(const repro_call *call) {
  return call->found->outcome.slight_error != 0 || fails_in_eight_bits(call);
}

tolerance repro_tolerance(const repro_call *call) {
  const target *tested = call->found->file.target;
  const outcome *seen = &call->found->outcome;
  const bool has_own = has_own_tolerance(tested);
  const double usual = usual_tolerance(tested, call->given);
  if (fails_in_eight_bits(call))
    return (tolerance){DTYPES[call->given->tensors[seen->operand].type].spacing, 0};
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

void write_refusal_guard(text_buffer *out, const target *tested) {
  if (!tested->refusal[0]) return;
  text_add(out, "#include <regex.h>\n#include <signal.h>\n#include <sys/wait.h>\n#define REFUSAL ");
  write_c_string(out, tested->refusal);
  text_add(
      out, "%s",
      "\n// The program runs in a child. If that aborts and says so, the kernel has declined the "
      "case.\n"
      "__attribute__((constructor(101))) static void pass_if_declined(void) {\n"
      "  static char said[1 << 20];\n"
      "  int ends[2], status = 0;\n"
      "  regex_t refusal;\n"
      "  if (regcomp(&refusal, REFUSAL, REG_EXTENDED | REG_NEWLINE) || pipe(ends)) _exit(2);\n"
      "  const pid_t child = fork();\n"
      "  if (child == 0 && dup2(ends[1], 2) == 2) return;\n"
      "  close(ends[1]);\n"
      "  for (long at = 0, n; (n = read(ends[0], said + at, 4096)) > 0; at = (at + n) % 1000000)\n"
      "    said[at + n] = 0, fputs(said + at, stderr);\n"
      "  if (waitpid(child, &status, 0) != child) _exit(2);\n"
      "  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));\n"
      "  const int failed = WTERMSIG(status) != SIGABRT || regexec(&refusal, said, 0, NULL, 0);\n"
      "  printf(failed ? \"the kernel was ended by signal %d\\n\" : \"ok: declined\\n\", "
      "WTERMSIG(status));\n"
      "  fflush(stdout), _exit(failed);\n"
      "}\n");
}

static phrase c_number_text(dtype type, const void *values, int64_t index) {
  phrase out;
  if (is_written_as_bits(type) || dtype_is_opaque(type)) {
    PRINT_TO(out.text, "0x%0*x", 2 * (int)number_bytes(type),
             (unsigned)load_integer(type, values, index));
  } else if (dtype_is_exact(type)) {
    const wide_int integer = load_exact(type, values, index);
    out = integer == INT64_MIN ? (phrase){"INT64_MIN"} : integer_text(integer);
    if (integer > INT64_MAX) APPEND(out.text, "U");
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
      [kDLBfloat] = "kDLBfloat", [kDLComplex] = "kDLComplex", [LF_BOOL] = "LF_BOOL",
      [LF_F8E4M3] = "LF_F8E4M3", [LF_F8E5M2] = "LF_F8E5M2"};
  const uint8_t code = DTYPES[type].code;
  phrase out;
  const int lanes = dtype_is_opaque(type) ? DTYPES[type].parts : 1;
  PRINT_TO(out.text, "{%s, %d, %d}", names[code] ? names[code] : path_of("%d", code).text,
           (int)(8 * DTYPES[type].bytes / lanes), lanes);
  return out;
}

phrase c_symbol_text(const repro_call *call, int symbol_index) {
  const bool is_real = call->sig->symbols[symbol_index].kind == SYMBOL_REAL;
  return c_number_text(is_real ? DTYPE_F64 : DTYPE_I64, call->given->bound.values, symbol_index);
}
