/* Escapes text for each format. Names, paths and messages come from the code under test, and may
 * hold anything. */
#ifndef FUZZ_REPORT_ESCAPE_H
#define FUZZ_REPORT_ESCAPE_H

#include "support/text.h"

/* Each style spells out, as \x1b or \u202e, whatever is invisible, reorders its neighbours, is
 * barred from XML, or is not UTF-8. A text that a style cuts ends in "...". */
typedef enum {
  AS_LINE,           /* spells out line breaks too */
  AS_EXCERPT,        /* a line that is cut if long, for an error message */
  AS_MARKDOWN,       /* a code span: only there does GitHub leave addresses and @names alone */
  AS_MARKDOWN_CELL,  /* the same within a table */
  AS_MARKDOWN_BLOCK, /* a fenced block. All three are cut if very long */
  AS_MARKUP,         /* for HTML and XML, in an element or an attribute */
  AS_SARIF,          /* for a message, in which braces would be placeholders and brackets links */
} escape_style;

/* Like text_add(), for %s and %lld only. Each %s is escaped, and the format itself is not. */
const char *put_escaped(text_buffer *to, escape_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define put_markup(to, ...) put_escaped(to, AS_MARKUP, __VA_ARGS__)

#endif
