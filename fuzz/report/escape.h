/* Keeps text as text. Names, paths and messages come from the code under test, and may hold
 * anything. */
#ifndef FUZZ_REPORT_ESCAPE_H
#define FUZZ_REPORT_ESCAPE_H

#include <stdio.h>

typedef enum { ONE_LINE, KEEP_LINES } line_breaks;

/* A copy, for the caller to free, that spells out as \x1b or \u202e whatever is invisible, reorders
 * its neighbours, is barred from XML, or is no UTF-8. */
char *visible_text(const char *text, line_breaks breaks);

/* Like fprintf, for %s and %lld only. The format is HTML or XML, and each %s is escaped, for an
 * element or an attribute alike. */
void put_markup(FILE *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same for Markdown, where each %s becomes a code span: only there does GitHub leave addresses,
 * @names and :emoji: alone. Very long text is cut. */
void put_markdown(FILE *to, const char *format, ...) __attribute__((format(printf, 2, 3)));
void put_markdown_row(FILE *to, const char *format, ...) __attribute__((format(printf, 2, 3)));
void put_markdown_block(FILE *to, const char *text);

/* The same for a SARIF message, in which braces would be placeholders and brackets links. */
void put_sarif_text(FILE *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Percent-encodes all of a path but its slashes. */
void put_uri_path(FILE *to, const char *name);

#endif
