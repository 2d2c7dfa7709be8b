/* Escapes and cuts text for each format. */
#include "fuzz/report/escape.h"

#include <string.h>

enum { LONGEST_EXCERPT = 200, LONGEST_SPAN = 1500, LONGEST_BLOCK = 16000 };

static bool continues_character(char c) { return ((unsigned char)c & 0xc0) == 0x80; }

/* The character's length, or 0 if it is broken. Text comes from JSON, so only a cut breaks one. */
static int decode_character(const char *text, unsigned *code) {
  const unsigned lead = (unsigned char)*text;
  const int length = lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  *code = length == 1 ? lead : lead & 0x7fU >> length;
  for (int i = 1; i < length; i++) {
    if (!continues_character(text[i])) return 0;
    *code = *code << 6 | ((unsigned char)text[i] & 0x3fU);
  }
  return length;
}

static bool is_hidden(unsigned code) {
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return is_control || moves_text || code == 0xfffe || code == 0xffff;
}

static void put_visible(text_buffer *to, const char *text, bool keep_lines) {
  while (*text) {
    unsigned code;
    const int length = decode_character(text, &code);
    if (*text == '\n')
      text_add(to, keep_lines ? "\n" : "\\n");
    else if (length && !is_hidden(code))
      text_add(to, "%.*s", length, text);
    else if (length > 1)
      text_add(to, "\\u%04x", code);
    else
      text_add(to, "\\x%02x", (unsigned char)*text);
    text += length ? length : 1;
  }
}

/* Replaces each character that has a meaning in the style's format. */
static void put_replaced(text_buffer *to, escape_style style, const char *text) {
  static const char *const table[][256] = {
      [AS_MARKDOWN_CELL] = {['|'] = "\\|"},
      /* An attribute would turn a line break into a space. */
      [AS_MARKUP] =
          {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\n'] = "&#10;"},
      [AS_SARIF] = {['{'] = "{{", ['}'] = "}}", ['['] = "\\[", [']'] = "\\]", ['\\'] = "\\\\"}};
  for (; *text; text++) {
    const char *replacement = table[style][(unsigned char)*text];
    text_add(to, "%s", replacement ? replacement : (char[]){*text, '\0'});
  }
}

static void cut_to(char *text, size_t longest) {
  if (strlen(text) <= longest) return;
  size_t end = longest - 3;
  while (continues_character(text[end])) end--;
  memcpy(text + end, "...", sizeof "...");
}

/* More backticks than stand together anywhere in the text. */
static void put_fence(text_buffer *to, const char *text, size_t least) {
  size_t length = least;
  for (size_t run = 0; *text; text++) {
    run = *text == '`' ? run + 1 : 0;
    if (run >= length) length = run + 1;
  }
  while (length--) text_add(to, "`");
}

static void put_code_span(text_buffer *to, escape_style style, char *text) {
  /* Fences and escapes can make a text with these characters three times as long. */
  cut_to(text, strpbrk(text, "`|") ? LONGEST_SPAN / 3 : LONGEST_SPAN);
  /* A renderer takes one space off both ends. */
  const bool padded = strchr("` ", text[0]) || strchr("` ", text[strlen(text) - 1]);
  put_fence(to, text, 1);
  if (padded) text_add(to, " ");
  put_replaced(to, style, text);
  if (padded) text_add(to, " ");
  put_fence(to, text, 1);
}

static void put_code_block(text_buffer *to, char *text) {
  cut_to(text, LONGEST_BLOCK);
  put_fence(to, text, 3);
  text_add(to, "text\n%s%s", text, text_ends_with(text, "\n") ? "" : "\n");
  put_fence(to, text, 3);
}

static void put_text(text_buffer *to, escape_style style, const char *text) {
  TEXT_BUFFER(visible);
  put_visible(&visible, text,
              style == AS_MARKDOWN_BLOCK || style == AS_MARKUP || style == AS_SARIF);
  if (!visible.length) return;
  if (style == AS_EXCERPT) cut_to(visible.chars, LONGEST_EXCERPT);
  if (style == AS_MARKDOWN || style == AS_MARKDOWN_CELL)
    put_code_span(to, style, visible.chars);
  else if (style == AS_MARKDOWN_BLOCK)
    put_code_block(to, visible.chars);
  else
    put_replaced(to, style, visible.chars);
}

const char *put_escaped(text_buffer *to, escape_style style, const char *format, ...) {
  va_list args;
  va_start(args, format);
  for (const char *slot; (slot = strchr(format, '%'));) {
    const bool is_text = slot[1] == 's';
    text_add(to, "%.*s", (int)(slot - format), format);
    if (is_text)
      put_text(to, style, va_arg(args, const char *));
    else
      text_add(to, "%lld", va_arg(args, long long));
    format = slot + strlen(is_text ? "%s" : "%lld");
  }
  va_end(args);
  return text_add(to, "%s", format);
}
