#include "cuda/compiler/tokens.h"

#include "support/error.h"

#include <ctype.h>
#include <string.h>

static bool is_in_word(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

static const char *after_quoted(const char *at) {
  const char quote = *at++;
  for (; *at && *at != quote && *at != '\n'; at++) at += at[0] == '\\' && at[1];
  return at + (*at == quote);
}

/* `at` is the quote of R"mark(...)mark". */
static const char *after_raw_string(const char *at) {
  phrase ending;
  PRINT_TO(ending.text, ")%.*s\"", (int)strcspn(at + 1, "("), at + 1);
  const char *end = strstr(at, ending.text);
  return end ? end + strlen(ending.text) : at + 1;
}

static const char *after_token(const char *at) {
  if (*at == '"' || *at == '\'') return after_quoted(at);
  if (!is_in_word(*at)) return at + 1;
  const bool is_number = isdigit((unsigned char)*at);
  while (is_in_word(*at) || (is_number && (*at == '\'' || *at == '.'))) at++;
  return *at == '"' && at[-1] == 'R' ? after_raw_string(at) : at;
}

/* A line marker is `# LINE "FILE" FLAGS`, and has the flag 3 in a system header. */
static char *read_directive(char *at, bool *in_system_header) {
  const size_t length = strcspn(at, "\n");
  const char *quote = memrchr(at, '"', length);
  if (at[1] == ' ' && quote) *in_system_header = memchr(quote, '3', length - (size_t)(quote - at));
  if (!strncmp(at, "#pragma unroll", strlen("#pragma unroll")) ||
      !strncmp(at, "#pragma nv_", strlen("#pragma nv_")))
    memset(at, ' ', length);
  return at + length;
}

token_list tokens_read(char *text) {
  token_list tokens = {.text = text};
  size_t room = 0;
  bool in_system_header = false;
  for (char *at = text; *at;) {
    if (isspace((unsigned char)*at)) {
      at++;
    } else if (*at == '#') {
      at = read_directive(at, &in_system_header);
    } else {
      if ((size_t)tokens.count == room)
        tokens.items = must(reallocarray(tokens.items, room = 2 * room + 1024, sizeof(token)));
      const int length = (int)(after_token(at) - at);
      const bool is_word = is_in_word(*at) && !isdigit((unsigned char)*at) && at[length - 1] != '"';
      tokens.items[tokens.count++] = (token){at, length, is_word, in_system_header, NULL};
      at += length;
    }
  }
  return tokens;
}

void tokens_write(const token_list *tokens, text_buffer *out) {
  const char *written = tokens->text;
  for (const token *t = tokens->items; t < tokens->items + tokens->count; t++) {
    if (!t->replacement) continue;
    text_add(out, "%.*s%s", (int)(t->start - written), written, t->replacement);
    written = t->start + t->length;
    for (int i = 0; i < t->length; i++)
      if (t->start[i] == '\n') text_add(out, "\n");
  }
  text_add(out, "%s", written);
}

void tokens_free(token_list *tokens) {
  for (int i = 0; i < tokens->count; i++) free(tokens->items[i].replacement);
  free(tokens->items);
}

bool token_is(const token_list *tokens, int index, const char *choices) {
  if (index < 0 || index >= tokens->count) return false;
  const token *t = &tokens->items[index];
  for (const char *at = choices; *at;) {
    const char *end = strchrnul(at, ' ');
    if (end - at == t->length && memcmp(at, t->start, (size_t)t->length) == 0) return true;
    at = end + (*end == ' ');
  }
  return false;
}

bool token_is_word(const token_list *tokens, int index) {
  return index >= 0 && index < tokens->count && tokens->items[index].is_word;
}

static int depth_change(const token_list *tokens, int index) {
  return token_is(tokens, index, "( [ {") - token_is(tokens, index, ") ] }");
}

int token_partner(const token_list *tokens, int index) {
  const int step = depth_change(tokens, index);
  for (int at = index, depth = 0; at >= 0 && at < tokens->count; at += step) {
    depth += depth_change(tokens, at);
    if (depth == 0) return at;
  }
  return index;
}

int token_find(const token_list *tokens, int index, const char *choices) {
  for (; index < tokens->count && !token_is(tokens, index, choices); index++)
    if (depth_change(tokens, index) > 0) index = token_partner(tokens, index);
  return index;
}

void token_replace(token_list *tokens, int index, const char *format, ...) {
  TEXT_BUFFER(text);
  va_list args;
  va_start(args, format);
  text_add_list(&text, format, args);
  va_end(args);
  free(tokens->items[index].replacement);
  tokens->items[index].replacement = text_take(&text);
}

void tokens_remove(token_list *tokens, int first, int last) {
  for (int i = first; i <= last; i++) token_replace(tokens, i, " ");
}

void tokens_spell(const token_list *tokens, int first, int last, text_buffer *out) {
  for (const token *t = tokens->items + first; t <= tokens->items + last; t++) {
    if (t > tokens->items + first && t[-1].start + t[-1].length != t->start) text_add(out, " ");
    if (t->replacement)
      text_add(out, "%s", t->replacement);
    else
      text_add(out, "%.*s", t->length, t->start);
  }
}
