/* In LLVM's text, a copy of a struct is a line such as
 *
 *   call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, ...), !dbg !7
 *
 * Older releases have `i8*` for `ptr`. */
#include "cuda/compiler/rewrite.h"

#include "support/error.h"

#include <string.h>

/* A GPU moves at most this many bytes at once, so it needs no more alignment. */
enum { WIDEST_ACCESS = 16 };

/* An operand can be a constant expression, which has commas of its own. */
static const char *end_of_operand(const char *at) {
  for (int depth = 0; *at && (depth || *at != ','); at++)
    depth += (strchr("([{<", *at) != NULL) - (strchr(")]}>", *at) != NULL);
  return at;
}

static void add_check(const char *operand, const char *end, const char *location,
                      text_buffer *out) {
  const char *type_end = strchr(operand, ' '), *attribute = strstr(operand, " align ");
  if (!attribute || attribute > end) return;
  char *value;
  const long alignment = strtol(attribute + strlen(" align "), &value, 10);
  if (alignment > 1 && value[1] == '%')
    text_add(out, "  call void @lf_cuda_check_alignment(%.*s%.*s, i64 %ld)%s\n",
             (int)(type_end - operand), operand, (int)(end - value), value,
             alignment < WIDEST_ACCESS ? alignment : WIDEST_ACCESS, location);
}

static void add_checks(const char *line, text_buffer *out) {
  const char *debug = strstr(line, ", !dbg !");
  phrase location = {""};
  if (debug) PRINT_TO(location.text, ",%.*s", (int)strcspn(debug + 1, ","), debug + 1);
  const char *to = strchr(line, '(') + 1, *to_end = end_of_operand(to);
  if (!*to_end) return;
  const char *from = to_end + strlen(", ");
  add_check(from, end_of_operand(from), location.text, out);
  add_check(to, to_end, location.text, out);
}

void add_copy_checks(const char *code, text_buffer *out) {
  for (const char *copy; (copy = strstr(code, "\n  call void @llvm.memcpy."));) {
    text_add(out, "%.*s\n", (int)(copy - code), code);
    code = copy + 1;
    AUTO_FREE char *line = must(strndup(code, strcspn(code, "\n")));
    add_checks(line, out);
  }
  text_add(out, "%s", code);
}
