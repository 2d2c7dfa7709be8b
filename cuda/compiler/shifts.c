/* A GPU shifts all bits out if the amount is the width or more, and kernels count on that, as in
 * the mask `(1u << lanes) - 1`. In LLVM's text a shift by a variable is a line such as
 *
 *   %7 = shl nsw i32 %5, %6, !dbg !9 */
#include "cuda/compiler/rewrite.h"

#include "support/error.h"

#include <regex.h>
#include <string.h>

enum { RESULT = 1, OPERATION, FLAGS, BITS, VALUE, AMOUNT, PARTS };

static const char SHIFT[] = "^  (%[^ ]+) = (shl|lshr|ashr)( [a-z]+)* i(32|64) ([^ ,]+), (%[^ ,]+)";

static void add_clamped(const char *line, const regmatch_t *found, text_buffer *out) {
  phrase part[PARTS];
  for (int i = RESULT; i < PARTS; i++)
    if (i != FLAGS)
      PRINT_TO(part[i].text, "%.*s", (int)(found[i].rm_eo - found[i].rm_so), line + found[i].rm_so);
  const char *bits = part[BITS].text, *value = part[VALUE].text, *amount = part[AMOUNT].text;
  const size_t id = out->length;
  text_add(out, "  %%lf.fits%zu = icmp ult i%s %s, %s\n", id, bits, amount, bits);
  text_add(out, "  %%lf.near%zu = %s i%s %s, %s\n", id, part[OPERATION].text, bits, value, amount);
  text_add(out, "  %%lf.far%zu = ashr i%s %s, %d\n", id, bits,
           part[OPERATION].text[0] == 'a' ? value : "0", *bits == '3' ? 31 : 63);
  text_add(out, "  %s = select i1 %%lf.fits%zu, i%s %%lf.near%zu, i%s %%lf.far%zu%s\n",
           part[RESULT].text, id, bits, id, bits, id, line + found[0].rm_eo);
}

void clamp_shifts(const char *code, text_buffer *out) {
  regex_t shift;
  if (regcomp(&shift, SHIFT, REG_EXTENDED) != 0) die("the pattern of a shift is invalid");
  while (*code) {
    const size_t length = strcspn(code, "\n");
    AUTO_FREE char *line = must(strndup(code, length));
    regmatch_t found[PARTS];
    if (strstr(line, "sh") && regexec(&shift, line, PARTS, found, 0) == 0)
      add_clamped(line, found, out);
    else
      text_add(out, "%s\n", line);
    code += length + (code[length] == '\n');
  }
  regfree(&shift);
}
