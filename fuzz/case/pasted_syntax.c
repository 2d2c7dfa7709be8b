/* Jansson alone decides what is JSON. This replaces text in the file by the patterns of common
 * habits, and shows the result only if Jansson then reads further. No case is read from it. */
#include "fuzz/case/pasted.h"

#include "support/files.h"

#include <regex.h>
#include <string.h>

/* A larger file was not typed, and gets Jansson's message alone. */
enum { MOST_MENDED_BYTES = 1 << 16, MOST_SHOWN = 400, MOST_CAUSES = 4 };

#define SPACE "[ \t\r\n]*"
#define NAME "[A-Za-z_][A-Za-z0-9_.]*"

/* Each is tried where a word or a sign starts, outside strings. In `mended`, $ and @ are the
 * pattern's first and second group, and NULL keeps the text. None adds or removes a line. */
static const struct {
  const char *pattern, *mended, *cause;
} HABITS[] = {
    {"torch\\.Size\\(\\[([^]]*)]\\)", "[$]", "JSON has no torch.Size(...)"},
    {"(np\\.|numpy\\.)?dtype\\('([^'\n]*)'\\)", "\"@\"", "JSON has no dtype(...)"},
    {"," SPACE "((#|//)[^\n]*\n" SPACE ")*[])}]", "", "JSON has no comma before a closing bracket"},
    {"\\(", "[", "JSON has lists in square brackets, and no tuples"},
    {"\\)", "]", "JSON has lists in square brackets, and no tuples"},
    {"'([^'\"\n]*)'", "\"$\"", "JSON's strings are in double quotes"},
    {"(\xe2\x80\x9c|\xe2\x80\x98)([^\"\xe2\n]*)(\xe2\x80\x9d|\xe2\x80\x99)", "\"@\"",
     "JSON's quotes are straight, not curly"},
    {"\xc2\xa0", " ", "a no-break space is not a space in JSON"},
    {"\xe2\x88\x92", "-", "JSON's minus is the plain hyphen"},
    {"(#|//)[^\r\n]*|/\\*[^*\n]*\\*/", "", "JSON has no comments, but a case can have a \"note\""},
    {"(" NAME ")[ \t]*[:=]", "\"$\":", "JSON's keys are in double quotes, with a colon"},
    {"(true|false|null)\\>|[0-9][-+.0-9eE]*", NULL, NULL},
    {"True\\>", "true", "JSON writes true, false and null"},
    {"False\\>", "false", "JSON writes true, false and null"},
    {"None\\>", "null", "JSON writes true, false and null"},
    {"(NaN|nan)\\>", "\"nan\"", "JSON has no such number, so write \"nan\", \"inf\" or \"-inf\""},
    {"(-?)(Infinity|inf)\\>", "\"$inf\"",
     "JSON has no such number, so write \"nan\", \"inf\" or \"-inf\""},
    {"(" NAME ")", "\"$\"", "a name is a string, in double quotes"},
    {"\"([^\"\\\n]|\\\\.)*\"", NULL, NULL},
};

typedef struct {
  regex_t patterns[COUNT_OF(HABITS)];
  text_buffer text;
  int line;                        /* that `text` has reached */
  int first_line;                  /* that has changed, or 0 */
  const char *causes[MOST_CAUSES]; /* on that line */
} mending;

static void note(mending *m, const char *cause) {
  if (!m->first_line) m->first_line = m->line;
  for (int i = 0; m->first_line == m->line && i < MOST_CAUSES; i++) {
    if (!m->causes[i]) m->causes[i] = cause;
    if (strcmp(m->causes[i], cause) == 0) return;
  }
}

static void add(mending *m, const char *text, regoff_t length) {
  text_add(&m->text, "%.*s", (int)length, text);
  for (regoff_t i = 0; i < length; i++) m->line += text[i] == '\n';
}

/* Mends what starts at `at`, and gives the place after it. */
static const char *mend_one(mending *m, const char *at) {
  for (int i = 0; i < COUNT_OF(HABITS); i++) {
    regmatch_t found[4]; /* the whole twice, and then the groups */
    if (regexec(&m->patterns[i], at, COUNT_OF(found), found, 0) != 0) continue;
    const char *mended = HABITS[i].mended;
    if (!mended) add(m, at, found[0].rm_eo);
    if (mended) note(m, HABITS[i].cause);
    /* The bracket after a comma may need mending too. */
    if (*at == ',') return at + 1;
    for (; mended && *mended; mended++) {
      const regmatch_t *group = *mended == '$' ? &found[2] : *mended == '@' ? &found[3] : NULL;
      add(m, group ? at + group->rm_so : mended, group ? group->rm_eo - group->rm_so : 1);
    }
    return at + found[0].rm_eo;
  }
  add(m, at, 1);
  return at + 1;
}

static bool ends_value(char last) { return last && strchr("\"]}0123456789el", last); }

static void mend(mending *m, const char *text) {
  for (int i = 0; i < COUNT_OF(HABITS); i++)
    if (regcomp(&m->patterns[i], path_of("^(%s)", HABITS[i].pattern).text, REG_EXTENDED) != 0)
      die("a pattern of pasted text is invalid");
  for (const char *at = text; *at;) {
    const size_t before = m->text.length;
    at = mend_one(m, at);
    const char next = at[strspn(at, " \t\r\n")];
    if (m->text.length == before || !ends_value(m->text.chars[m->text.length - 1]) || !next ||
        !strchr("\"'{[-0123456789", next))
      continue;
    note(m, "a comma is missing");
    add(m, ",", 1);
  }
  for (int i = 0; i < COUNT_OF(HABITS); i++) regfree(&m->patterns[i]);
}

static void show_line(const char *text, int line, error *err) {
  while (--line > 0) text = strchr(text, '\n') + 1;
  text += strspn(text, " \t");
  int length = (int)strcspn(text, "\r\n");
  while (length > 0 && text[length - 1] == ' ') length--;
  APPEND(err->text, length ? "\nWrite the line as:\n    " : "\nTake the line out.");
  for (int i = 0; i < length && i < MOST_SHOWN; i++)
    APPEND(err->text, "%c", (unsigned char)text[i] < ' ' ? ' ' : text[i]);
  if (length > MOST_SHOWN) APPEND(err->text, "...");
}

static bool explain_habits(const char *text, const json_error_t *syntax, error *err) {
  mending m = {.line = 1};
  mend(&m, text);
  json_error_t later;
  json_auto_t *json = json_loads(text_of(&m.text), 0, &later);
  const bool helps =
      m.first_line && m.first_line <= syntax->line && (json || later.line > syntax->line);
  if (helps) {
    error_set(err, "line %d", m.first_line);
    for (int i = 0; i < MOST_CAUSES && m.causes[i]; i++)
      APPEND(err->text, "%s %s", i ? ";" : ":", m.causes[i]);
    show_line(m.text.chars, m.first_line, err);
  }
  text_free(&m.text);
  return helps;
}

void explain_syntax(const char *text, size_t size, const json_error_t *syntax, error *err) {
  const enum json_error_code code = json_error_code(syntax);
  AUTO_FREE char *typed = size <= MOST_MENDED_BYTES ? must(strndup(text, size)) : NULL;
  if (typed && code != json_error_duplicate_key && explain_habits(typed, syntax, err)) return;
  const char *cause = code == json_error_invalid_utf8    ? "the file is not UTF-8; save it as UTF-8"
                      : code == json_error_duplicate_key ? "a key is given twice"
                      : code == json_error_end_of_input_expected
                          ? "there is more text after the case"
                      : code != json_error_premature_end_of_input ? "this is not JSON"
                      : size ? "the file ends before a bracket or a quote is closed"
                             : "the file is empty";
  error_set(err, "line %d, column %d: %s (%s)", syntax->line, syntax->column, cause, syntax->text);
}
