#include "fuzz/report/escape.h"

#include "support/error.h"
#include "support/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SPAN = 500, LONGEST_BLOCK = 16000 };

static bool continues_character(char c) { return ((unsigned char)c & 0xc0) == 0x80; }

/* The character's length, or 0 if it is broken. Text comes from JSON, so only a cut breaks one. */
static size_t decode_character(const char *text, unsigned *code) {
  const unsigned lead = (unsigned char)*text;
  const size_t length = lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  *code = length == 1 ? lead : lead & 0x7fU >> length;
  for (size_t i = 1; i < length; i++) {
    if (!continues_character(text[i])) return 0;
    *code = *code << 6 | ((unsigned char)text[i] & 0x3fU);
  }
  return length;
}

static bool is_hidden(unsigned code) {
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool steers_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return is_control || steers_text || code == 0xfffe || code == 0xffff;
}

char *visible_text(const char *text, line_breaks breaks) {
  char *visible = NULL;
  size_t size;
  FILE *to = must(open_memstream(&visible, &size));
  while (*text) {
    unsigned code;
    const size_t length = decode_character(text, &code);
    if (*text == '\n')
      fputs(breaks == KEEP_LINES ? "\n" : "\\n", to);
    else if (length && !is_hidden(code))
      fwrite(text, 1, length, to);
    else if (length > 1)
      fprintf(to, "\\u%04x", code);
    else
      fprintf(to, "\\x%02x", (unsigned char)*text);
    text += length ? length : 1;
  }
  fclose(to);
  return must(visible);
}

typedef void (*escaper)(FILE *to, char *visible);

static void put_formatted(FILE *to, escaper escape, line_breaks breaks, const char *format,
                          va_list args) {
  for (const char *c = format; *c; c++) {
    if (strncmp(c, "%s", 2) == 0) {
      char *visible = visible_text(va_arg(args, const char *), breaks);
      escape(to, visible);
      free(visible);
      c++;
    } else if (strncmp(c, "%lld", 4) == 0) {
      fprintf(to, "%lld", va_arg(args, long long));
      c += 3;
    } else {
      fputc(*c, to);
    }
  }
}

static void escape_markup(FILE *to, char *visible) {
  for (const char *c = visible; *c; c++) switch (*c) {
    case '&': fputs("&amp;", to); break;
    case '<': fputs("&lt;", to); break;
    case '>': fputs("&gt;", to); break;
    case '"': fputs("&quot;", to); break;
    case '\n': fputs("&#10;", to); break; /* an attribute would turn it into a space */
    default: fputc(*c, to);
    }
}

static void cut_to(char *text, size_t longest) {
  if (strlen(text) <= longest) return;
  size_t end = longest - 3;
  while (continues_character(text[end])) end--;
  memcpy(text + end, "...", sizeof "...");
}

/* More backticks than stand together anywhere in the text. */
static void put_fence(FILE *to, const char *text, size_t least) {
  size_t length = least;
  for (size_t run = 0; *text; text++) {
    run = *text == '`' ? run + 1 : 0;
    if (run >= length) length = run + 1;
  }
  while (length--) fputc('`', to);
}

static void put_code_span(FILE *to, char *visible, bool in_table) {
  if (!*visible) return;
  cut_to(visible, LONGEST_SPAN);
  /* A renderer takes one space off both ends. */
  const bool padded = strchr("` ", visible[0]) || strchr("` ", visible[strlen(visible) - 1]);
  put_fence(to, visible, 1);
  if (padded) fputc(' ', to);
  for (const char *c = visible; *c; c++) {
    if (in_table && *c == '|') fputc('\\', to);
    fputc(*c, to);
  }
  if (padded) fputc(' ', to);
  put_fence(to, visible, 1);
}

static void escape_markdown(FILE *to, char *visible) { put_code_span(to, visible, false); }
static void escape_markdown_cell(FILE *to, char *visible) { put_code_span(to, visible, true); }

static void escape_sarif(FILE *to, char *visible) {
  for (const char *c = visible; *c; c++) {
    if (strchr("{}", *c)) fputc(*c, to);
    if (strchr("[]\\", *c)) fputc('\\', to);
    fputc(*c, to);
  }
}

void put_markup(FILE *to, const char *format, ...) {
  va_list args;
  va_start(args, format);
  put_formatted(to, escape_markup, KEEP_LINES, format, args);
  va_end(args);
}

void put_markdown(FILE *to, const char *format, ...) {
  va_list args;
  va_start(args, format);
  put_formatted(to, escape_markdown, ONE_LINE, format, args);
  va_end(args);
}

void put_markdown_row(FILE *to, const char *format, ...) {
  va_list args;
  va_start(args, format);
  put_formatted(to, escape_markdown_cell, ONE_LINE, format, args);
  va_end(args);
}

void put_sarif_text(FILE *to, const char *format, ...) {
  va_list args;
  va_start(args, format);
  put_formatted(to, escape_sarif, KEEP_LINES, format, args);
  va_end(args);
}

void put_markdown_block(FILE *to, const char *text) {
  char *visible = visible_text(text, KEEP_LINES);
  cut_to(visible, LONGEST_BLOCK);
  put_fence(to, visible, 3);
  fprintf(to, "text\n%s%s", visible, text_ends_with(visible, "\n") ? "" : "\n");
  put_fence(to, visible, 3);
  fputc('\n', to);
  free(visible);
}

void put_uri_path(FILE *to, const char *name) {
  for (; *name; name++) {
    const unsigned char c = (unsigned char)*name;
    fprintf(to, (c < 0x80 && isalnum(c)) || strchr("/-._~", c) ? "%c" : "%%%02X", c);
  }
}
