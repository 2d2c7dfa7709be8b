/* Writes the C reproducer of `repro --plain`. The program defines the public header's functions in
 * a line each, calls the kernel on the plain twin and on the case, and compares the results. It is
 * short because it has other checks and helpers only where the verdict or the case needs them. */
#include "fuzz/explain/recipe.h"
#include "fuzz/explain/repro.h"
#include "fuzz/explain/repro_parts.h"
#include "oracle/memory/storage.h"

#include <inttypes.h>
#include <math.h>

enum { MARGIN = 4096 }; /* on each side of the storage that MAPPED_MEMORY gives */

#define HEAP_MEMORY                                                                                \
  "static void *memory(size_t size, int fill) { return memset(memalign(%d, size), fill, size); "   \
  "}\n"

static const char MAPPED_MEMORY[] =
    "static void *memory(size_t size, int fill) { // with 4096 more bytes on each side\n"
    "  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;\n"
    "  char *start = mmap(NULL, size + 8192, PROT_READ | PROT_WRITE, flags, -1, 0);\n"
    "  return (char *)memset(start, fill, (size <= 1 << 24 ? size : 0) + 8192) + 4096;\n"
    "}\n";

static const char SHORT_REFUSAL[] =
    "lf_status lf_refuse(lf_call *c, const char *why, ...) { return puts(why), LF_REFUSED; }\n";

static const char FULL_REFUSAL[] = "lf_status lf_refuse(lf_call *c, const char *why, ...) {\n"
                                   "  va_list args;\n"
                                   "  va_start(args, why), vprintf(why, args), va_end(args);\n"
                                   "  return puts(\"\"), LF_REFUSED;\n"
                                   "}\n";

/* Without it, a C++ exception ends the program with its message, as a refusal should. */
static const char CATCHING_CALLER[] =
    "static lf_status directly(lf_kernel function, lf_call *c) { return function(c); }\n"
    "static lf_status (*run)(lf_kernel, lf_call *) = directly;\n";

static const char OTHER_FUNCTIONS[] =
    "lf_status lf_skip(lf_call *c, const char *why, ...) { return LF_SKIP; }\n"
    "lf_status lf_broken(lf_call *c, const char *why, ...) { END(2, \"%s\\n\", why); }\n"
    "void *lf_scratch(lf_call *c, size_t size) { return memset(memalign(64, size), 0, size); }\n";

/* In each of these three, %s is an expression for the stride of dim `d` of `t`, in bytes. */
#define ELEMENT_FINDER                                                                             \
  "static void *at(DLTensor t, int64_t i) { // element i, counted in row-major order\n"            \
  "  for (int d = t.ndim; d--; i /= t.shape[d])\n"                                                 \
  "    t.byte_offset += i %% t.shape[d] * %s;\n"                                                   \
  "  return lf_data(&t);\n"                                                                        \
  "}\n"

#define BYTE_STRIDES                                                                               \
  "const int64_t *lf_byte_strides(lf_call *c, const char *name) {\n"                               \
  "  if (!lf_tensor(c, name)) return NULL;\n"                                                      \
  "  const DLTensor t = *lf_tensor(c, name);\n"                                                    \
  "  int64_t *bytes = lf_scratch(c, 64);\n"                                                        \
  "  for (int d = 0; d < t.ndim; d++) bytes[d] = %s;\n"                                            \
  "  return bytes;\n"                                                                              \
  "}\n"

#define SPAN                                                                                       \
  "void lf_span(const DLTensor *tensor, void **first, size_t *bytes) {\n"                          \
  "  const DLTensor t = *tensor;\n"                                                                \
  "  int64_t low = 0, high = t.dtype.bits / 8 * t.dtype.lanes, any = 1;\n"                         \
  "  for (int d = 0; d < t.ndim; any &= t.shape[d++] > 0) {\n"                                     \
  "    const int64_t reach = (t.shape[d] - 1) * %s;\n"                                             \
  "    *(reach < 0 ? &low : &high) += reach;\n"                                                    \
  "  }\n"                                                                                          \
  "  *first = (char *)lf_data(&t) + any * low, *bytes = any * (high - low);\n"                     \
  "}\n"

#define PITCHES                                                                                    \
  "static struct { int64_t cut[8], bytes[8]; } pitched[] = {%s}; // strides\n"                     \
  "static int64_t step(DLTensor t, int d) { // a stride in bytes\n"                                \
  "  for (int i = 0; i < %d; i++) if (t.strides == pitched[i].cut) return pitched[i].bytes[d];\n"  \
  "  return t.strides[d] * (t.dtype.bits / 8 * t.dtype.lanes);\n"                                  \
  "}\n"

static const char HALF_READER[] =
    "static double half(int bits, int width) { // `width` is that of the fraction\n"
    "  const int top = 0x7fff >> width, power = bits >> width & top, rest = bits % (1 << width);\n"
    "  const double size = ldexp(rest + (!!power << width), power + !power - top / 2 - width);\n"
    "  return (bits >> 15 ? -1 : 1) * (power < top ? size : rest ? NAN : INFINITY);\n"
    "}\n";

static const char EIGHT_BIT_READER[] =
    "static double eight(int bits, int width) { // as half(), for f8e5m2 and f8e4m3\n"
    "  if (width == 2 || bits % 128 == 127) return half(bits << 8, 10);\n"
    "  return 256 * half(bits / 128 << 15 | bits % 128 << 7, 10);\n"
    "}\n";

static const char EXIT_HANDLERS[] =
    "static void exited(void) { END(1, \"the kernel called exit()\\n\"); }\n"
    "static void died(int number) { END(1, \"the kernel was ended: %s\\n\", strsignal(number)); "
    "}\n";

typedef struct {
  double timeout;
  text_buffer calls;
  text_buffer pitches; /* the strides of each tensor that has some between elements */
  int pitch_count;
  test_case plain; /* what the current call is compared with */
  bool maps_memory, reads_halves, reads_eight_bits;
  bool repeats; /* the first call of a process is right */
} plain_program;

static bool ends_process(const outcome *seen) {
  return seen->verdict == VERDICT_CRASH || seen->verdict == VERDICT_HANG;
}

/* A byte that, repeated, is like what the storage held in the pass in which the fault showed. */
static int fill_byte(const repro_call *call, const test_case *c, int index) {
  static const int floating[PASS_COUNT] = {0xff, 0x7b, 0xfb, 0}; /* NaN, large, -large, 0 */
  const outcome *seen = &call->found->outcome;
  const dtype type = c->tensors[index].type;
  const bool is_plain = c != call->given, is_input = is_read(&call->sig->operands[index]);
  const int pass = (seen->pass + is_plain) % PASS_COUNT;
  if (seen->verdict == VERDICT_STRAY_WRITE && index == seen->operand) return 0xa5;
  if (is_plain &&
      !(is_input && shared_storage_bytes(call->sig, c, index) > tensor_bytes(&c->tensors[index])))
    return 0;
  if (!dtype_is_exact(type)) return floating[is_input ? pass : pass % 2];
  const pattern *filler = is_input ? gap_filler(type, pass, index) : output_filler(type, pass);
  return filler->bytes[number_bytes(type) - 1];
}

static void write_strides(plain_program *program, const layout *l) {
  const phrase cut = l->rank ? numbers_text(l->strides, l->rank, l->item) : (phrase){"1"};
  if (!has_byte_strides(l)) {
    text_add(&program->calls, "DIMS(%s)", cut.text);
    return;
  }
  text_add(&program->calls, "pitched[%d].cut", program->pitch_count++);
  text_join(&program->pitches, ", ", "{{%s}, {%s}}", cut.text,
            numbers_text(l->strides, l->rank, 1).text);
}

static void write_operands(plain_program *program, const repro_call *call, const test_case *c,
                           const char *variable) {
  text_buffer *out = &program->calls;
  const signature *sig = call->sig;
  TEXT_BUFFER(afterwards);
  text_add(out, "  lf_call %s = {{", variable);
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *tensor = &c->tensors[i];
    const layout *l = &tensor->layout;
    const int64_t bytes = shared_storage_bytes(sig, c, i);
    program->maps_memory |= bytes > MOST_FILLED;
    text_add(out, "%s", i ? ",\n      " : "");
    if (is_absent(&c->bound, i)) {
      text_add(out, "{0} /* %s is absent */", sig->operands[i].name);
      continue;
    }
    text_add(out, "{memory(%" PRId64 ", 0x%02x), {%s, 0}, %d, %s, DIMS(%s), ",
             tensor->alias == NONE ? bytes : 0, fill_byte(call, c, i), c_device_text(sig), l->rank,
             c_dtype_text(tensor->type).text,
             l->rank ? numbers_text(l->shape, l->rank, 1).text : "1");
    write_strides(program, l);
    text_add(out, ", %" PRId64 "}", l->offset);
    if (tensor->alias != NONE) {
      text_add(&afterwards, "  %s.t[%d].data = %s.t[%d].data;\n", variable, i, variable,
               tensor->alias);
    } else if (bytes > MOST_FILLED) {
      text_add(&afterwards,
               "  fputs(\"Left out: the gaps of %s are not filled or checked.\\n\", stderr);\n",
               sig->operands[i].name);
    } else if (tensor->has_fill && c == call->given) {
      const dtype type = fill_dtype(tensor->type);
      const int size = (int)DTYPES[type].bytes;
      text_add(&afterwards, "  for (int i = 0; i < %" PRId64 "; i++) // what the gaps hold\n",
               bytes / size);
      text_add(&afterwards, "    memcpy((char *)%s.t[%d].data + i * %d, (%s[])", variable, i, size,
               DTYPES[type].c_type);
      write_c_values(&afterwards, type, tensor->fill, 1);
      text_add(&afterwards, ", %d);\n", size);
    }
  }
  for (int i = 0; i < sig->symbol_count; i++)
    text_add(out, "%s%s", i ? ", " : "}, {",
             sig->symbols[i].kind == SYMBOL_GROUP ? "0" : c_symbol_text(call, i).text);
  text_add(out, "}};\n%s", text_of(&afterwards));
}

/* Opens a loop over the elements of a tensor, and gives the size of one. */
static int write_loop(text_buffer *out, const repro_call *call, int index) {
  const layout *l = &call->given->tensors[index].layout;
  text_add(out, "  for (int i = 0; i < %" PRId64 "; i++)", layout_count(l));
  return (int)l->item;
}

static void write_input(text_buffer *out, const repro_call *call, int index) {
  const case_tensor *tensor = &call->given->tensors[index];
  const dtype_info *type = &DTYPES[tensor->type];
  text_add(out, "  static const %s in%d[] = ", type->c_type, index);
  write_c_values(out, tensor->type, call->inputs->of[index], layout_count(&tensor->layout));
  text_add(out, "; // %s\n", call->sig->operands[index].name);
  const int item = write_loop(out, call, index);
  text_add(out, " memcpy(at(call.t[%d], i), memcpy(at(plain.t[%d], i), &in%d[%s], %d), %d);\n",
           index, index, index, type->parts > 1 ? path_of("%d * i", type->parts).text : "i", item,
           item);
}

static void write_comparison(plain_program *program, const repro_call *call, int index) {
  text_buffer *out = &program->calls;
  const case_tensor *tensor = &call->given->tensors[index];
  const dtype_info *type = &DTYPES[tensor->type];
  const bool is_exact = dtype_is_exact(tensor->type), as_bits = is_written_as_bits(tensor->type);
  const bool is_misaligned =
      tensor->layout.offset % type->bytes || has_byte_strides(&tensor->layout);
  const char *reader = !as_bits ? "" : is_eight_bit_float(tensor->type) ? "eight(" : "half(";
  const path element = type->parts > 1 ? path_of("i / %d", type->parts) : path_of("i");
  program->reads_halves |= as_bits;
  program->reads_eight_bits |= is_eight_bit_float(tensor->type);
  text_add(out, "  for (int i = 0; status == LF_OK && i < %" PRId64 "; i++) {\n",
           tensor_numbers(tensor));
  if (is_misaligned)
    text_add(out, "    typedef %s __attribute__((aligned(1))) number;\n", type->c_type);
  for (int side = 0; side < 2; side++) {
    text_add(out, side ? ", want = %s" : "    const long double got = %s", reader);
    text_add(out, type->parts > 1 ? "((%s *)at(%s.t[%d], %s))[i %% %d]" : "*(%s *)at(%s.t[%d], %s)",
             is_misaligned ? "number" : type->c_type, side ? "plain" : "call", index, element.text,
             type->parts);
    if (as_bits) text_add(out, ", %d)", type->fraction_bits);
  }
  text_add(out, ";\n    if (got != want");
  const tolerance allowed = repro_tolerance(call);
  if (!is_exact || (has_own_tolerance(call->found->file.target) && !dtype_is_opaque(tensor->type)))
    text_add(
        out,
        " && !(isnan(got) && isnan(want)) && !(fabsl(got - want) - %.3g * fabsl(want) <= %.3g)",
        allowed.relative, allowed.absolute);
  const int digits = is_exact || type->fraction_bits > 23 ? 20 : 9;
  text_add(
      out,
      ")\n      END(1, \"element %%d of %s is %%.%dLg, not %%.%dLg\\n\", %s, got, want);\n  }\n",
      call->sig->operands[index].name, digits, digits, element.text);
}

/* The checks for a stray access or a modified input, on the tensor in which it showed. */
static void write_watch(text_buffer *before, text_buffer *after, const repro_call *call,
                        const test_case *plain) {
  const outcome *seen = &call->found->outcome;
  if (!is_side_effect(seen->verdict) || seen->operand == NONE) return;
  const test_case *c = seen->on_copy ? plain : call->given;
  const char *variable = seen->on_copy ? "plain" : "call";
  const char *name = call->sig->operands[seen->operand].name;
  if (seen->verdict == VERDICT_INPUT_MODIFIED) {
    const int item = write_loop(after, call, seen->operand);
    text_add(after, "\n    if (memcmp(at(%s.t[%d], i), (char *)in%d + i * %d, %d))", variable,
             seen->operand, seen->operand, item, item);
    text_add(after, " END(1, \"element %%d of the input %s was modified\\n\", i);\n", name);
    return;
  }
  const int holder = storage_holder(c, seen->operand), fill = fill_byte(call, c, holder);
  const int64_t bytes = shared_storage_bytes(call->sig, c, holder);
  const int watched = MARGIN + (bytes > MOST_FILLED ? 0 : (int)bytes) + MARGIN;
  const bool checks_gaps = seen->verdict == VERDICT_STRAY_WRITE && !c->tensors[holder].has_fill;
  text_add(before, "  unsigned char *watched = (unsigned char *)%s.t[%d].data - %d;\n", variable,
           holder, MARGIN);
  text_add(before, "  ASAN_POISON_MEMORY_REGION(watched, %d); // %s\n", watched,
           checks_gaps ? "all but the elements" : "only AddressSanitizer sees this stray access");
  if (checks_gaps) text_add(after, "  ASAN_UNPOISON_MEMORY_REGION(watched, %d);\n", watched);
  for (int i = 0; i < call->sig->operand_count; i++) {
    if (storage_holder(c, i) != holder) continue;
    const int item = write_loop(before, call, i);
    text_add(before, " ASAN_UNPOISON_MEMORY_REGION(at(%s.t[%d], i), %d);\n", variable, i,
             item + (int)call->sig->operands[i].overread);
    if (!checks_gaps) continue;
    write_loop(after, call, i);
    text_add(after, " memset(at(%s.t[%d], i), 0x%02x, %d);\n", variable, i, fill, item);
  }
  if (checks_gaps)
    text_add(after,
             "  for (int i = 0; i < %d; i++)\n    if (watched[i] != 0x%02x) END(1, \"byte %%d of "
             "the storage of %s is no element, but was written\\n\", i - %d);\n",
             watched, fill, name, MARGIN);
}

static void write_main_opening(plain_program *program, const witness *found) {
  text_buffer *out = &program->calls;
  text_add(out, "\nint main(void) {\n");
  if (ends_process(&found->outcome))
    text_add(out, "  atexit(exited), %ssignal(SIGALRM, died), alarm(%.0f);\n",
             found->file.target->refusal[0] ? "" : "signal(SIGABRT, died), ",
             ceil(2 * program->timeout * (found->file.before_count + 1)));
  /* AddressSanitizer has handlers for these, which also print the stack. */
  if (ends_process(&found->outcome) && !found->outcome.sanitized)
    text_add(out, "  signal(SIGSEGV, died), signal(SIGBUS, died), signal(SIGFPE, died);\n");
  for (int i = 0; i < found->file.before_count; i++) text_add(out, "  earlier_call_%d();\n", i);
  if (program->repeats)
    text_add(out, "  int calls = 0;\nagain:; // it fails only when it is called again\n");
}

static void write_call(void *context, const repro_call *call) {
  plain_program *program = context;
  text_buffer *out = &program->calls;
  const signature *sig = call->sig;
  const target *tested = call->found->file.target;
  const bool is_last = call->number == call->found->file.before_count;
  if (is_last)
    write_main_opening(program, call->found);
  else
    text_add(out, "\nstatic void earlier_call_%d(void) {\n", call->number);
  for (int i = 0; i < sig->operand_count; i++)
    if (call->given->tensors[i].traits || call->given->tensors[i].forced)
      write_comment(out, "  //", "%s is %s", sig->operands[i].name,
                    recipe_for(&call->given->tensors[i].layout).text);
  oracle_case(call, &program->plain);
  write_operands(program, call, call->given, "call");
  write_operands(program, call, &program->plain, "plain");
  for (int i = 0; i < sig->operand_count; i++)
    if (is_read(&sig->operands[i]) && layout_count(&call->given->tensors[i].layout))
      write_input(out, call, i);
  TEXT_BUFFER(checks);
  if (is_last) write_watch(out, &checks, call, &program->plain);
  text_add(out,
           tested->may_refuse
               ? "  const lf_status status = run(%s, &plain) ? LF_SKIP : run(kernel, &call);\n"
               : "  const lf_status first = %s(&plain), status = first ? first : kernel(&call);\n"
                 "  if (status > LF_SKIP) END(1, \"the kernel refused the case\\n\");\n",
           tested->reference ? "reference" : "kernel");
  for (int i = 0; i < sig->operand_count; i++)
    if (is_written(&sig->operands[i]) && !is_absent(&call->given->bound, i))
      write_comparison(program, call, i);
  if (is_last && program->repeats)
    text_add(&checks, "  if (++calls < %d) goto again;\n", PASS_COUNT);
  text_add(out, "%s%s}\n", text_of(&checks), is_last ? "  END(0, \"ok\\n\");\n" : "");
}

/* An expression for the index of `name` among the tensors or the symbols, and the function's end.
 */
static void write_lookup(text_buffer *out, const signature *sig, bool of_tensors,
                         const char *then) {
  const int last = (of_tensors ? sig->operand_count : sig->symbol_count) - 1;
  for (int i = 0; i < last; i++)
    text_add(out, "!strcmp(name, \"%s\") ? %d : ",
             of_tensors ? sig->operands[i].name : sig->symbols[i].name, i);
  text_add(out, "%d];%s }\n", last < 0 ? 0 : last, then);
}

static void write_definitions(text_buffer *out, const witness *found) {
  const target *tested = found->file.target;
  const signature *sig = &tested->sig;
  /* _exit() skips the leak check, and what atexit() was given. */
  text_add(out, "\n#define END(status, ...) (printf(__VA_ARGS__), fflush(stdout), _exit(status))\n"
                "#define DIMS(...) (int64_t[]){__VA_ARGS__}\n");
  text_add(out, "struct lf_call { DLTensor t[%d]; long double numbers[%d]; };\n",
           sig->operand_count, sig->symbol_count ? sig->symbol_count : 1);
  text_add(out, "static lf_kernel kernel%s;\n%s", tested->reference ? ", reference" : "",
           tested->may_refuse ? CATCHING_CALLER : "");
  text_add(out, "void lf_register(const lf_target *t) { if (!strcmp(t->name, ");
  write_c_string(out, tested->name);
  text_add(out, ")) kernel = t->variants[%d].kernel%s; }\n", found->cause.variant,
           tested->reference ? ", reference = t->reference" : "");
  text_add(out, "void lf_call_through(lf_status (*caller)(lf_kernel, lf_call *)) {%s}\n",
           tested->may_refuse ? " run = caller; " : "");
  const bool has_optional = has_optional_tensor(sig);
  text_add(out, "const DLTensor *lf_tensor(lf_call *c, const char *name) { %s &c->t[",
           has_optional ? "DLTensor *t =" : "return");
  write_lookup(out, sig, true, has_optional ? " return t->shape ? t : NULL;" : "");
  text_add(out, "int64_t lf_int(lf_call *c, const char *name) { return c->numbers[");
  write_lookup(out, sig, false, "");
  text_add(out, "double lf_float(lf_call *c, const char *name) { return c->numbers[");
  write_lookup(out, sig, false, "");
  text_add(out, "%s%s", found->outcome.verdict == VERDICT_REFUSED ? FULL_REFUSAL : SHORT_REFUSAL,
           OTHER_FUNCTIONS);
}

/* The functions that work with strides in bytes. */
static void write_addressing(text_buffer *out, const plain_program *program, const signature *sig,
                             const repro_build *build) {
  bool has_opaque = false, may_be_field = false;
  for (const operand *o = sig->operands; o < sig->operands + sig->operand_count; o++) {
    has_opaque |= may_be_of_kind(sig, o, KIND_OPAQUE);
    may_be_field |= (o->allowed & TRAIT_FIELD) != 0;
  }
  const char *step = program->pitch_count ? "step(t, d)"
                     : has_opaque         ? "t.strides[d] * (t.dtype.bits / 8 * t.dtype.lanes)"
                                          : "t.strides[d] * (t.dtype.bits / 8)";
  if (program->pitch_count) text_add(out, PITCHES, program->pitches.chars, program->pitch_count);
  /* A kernel that mishandles a pitch will call it once it is fixed. */
  if (build->calls_byte_strides || may_be_field) text_add(out, BYTE_STRIDES, step);
  if (build->calls_span) text_add(out, SPAN, step);
  text_add(out, ELEMENT_FINDER, step);
}

/* The judge calls a kernel once for each pass, so a case can leave state behind for itself. */
static bool passes_at_first(executor *ex, const witness *found) {
  if (ends_process(&found->outcome)) return false;
  query question = witness_query(found, RIGOUR_GLANCE);
  question.fresh = true;
  question.first_pass = found->outcome.pass;
  outcome out;
  executor_judge(ex, &found->file, question, &out);
  return is_failure(out.verdict) && out.pass != found->outcome.pass;
}

char *repro_in_plain_c(executor *ex, const witness *found, const repro_build *build, error *err) {
  const outcome *seen = &found->outcome;
  plain_program program = {.timeout = ex->timeout,
                           .repeats = passes_at_first(ex, found),
                           .maps_memory = is_stray(seen->verdict) || seen->plain.page_aligned};
  const bool written = write_each_call(ex, found, write_call, &program, err);
  TEXT_BUFFER(out);
  write_heading(&out, "//", found, true);
  write_comment(&out, "// Build and run it with:", "%s", build->command);
  if (program.maps_memory || ends_process(seen)) text_add(&out, "#define _DEFAULT_SOURCE 1\n");
  text_add(&out, "#include <layoutfuzz.h>\n#include <malloc.h>\n#include <math.h>\n");
  if (is_stray(seen->verdict)) text_add(&out, "#include <sanitizer/asan_interface.h>\n");
  if (ends_process(seen)) text_add(&out, "#include <signal.h>\n");
  if (seen->verdict == VERDICT_REFUSED) text_add(&out, "#include <stdarg.h>\n");
  text_add(&out, "#include <stdio.h>\n");
  if (ends_process(seen)) text_add(&out, "#include <stdlib.h>\n");
  text_add(&out, "#include <string.h>\n");
  if (program.maps_memory) text_add(&out, "#include <sys/mman.h>\n");
  text_add(&out, "#include <unistd.h>\n");
  write_refusal_guard(&out, found->file.target);
  write_definitions(&out, found);
  write_addressing(&out, &program, &found->file.target->sig, build);
  if (program.maps_memory)
    text_add(&out, "%s", MAPPED_MEMORY);
  else
    text_add(&out, HEAP_MEMORY, (int)max64(largest_alignment(&found->file.target->sig), 64));
  text_add(&out, "%s%s%s%s", program.reads_halves ? HALF_READER : "",
           program.reads_eight_bits ? EIGHT_BIT_READER : "",
           ends_process(seen) ? EXIT_HANDLERS : "", text_of(&program.calls));
  text_free(&program.calls), text_free(&program.pitches);
  return written ? text_take(&out) : NULL;
}
