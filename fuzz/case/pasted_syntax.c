/* Jansson alone decides what is JSON. This replaces text in the file by the patterns of common
 * habits, and shows the result only if Jansson then takes it. No case is read from it. */
#include "fuzz/case/pasted.h"

#include "support/files.h"

#include <regex.h>
#include <string.h>

/* A larger file was not typed, and gets Jansson's message alone. */
enum { MOST_MENDED_BYTES = 1 << 16, MOST_SHOWN = 3000, MOST_CAUSES = 6 };

#define SPACE "[ \t\r\n]*"
#define NAME "[A-Za-z_][A-Za-z0-9_.]*"

/* Each is tried where a word or a sign starts, outside strings. In `mended`, $, @ and & are the
 * pattern's first three groups, and NULL keeps the text.  */
static const struct {
  const char *pattern, *mended, *cause;
} HABITS[] = {
    {"torch\\.Size\\(\\[([^]]*)]\\)", "[$]", "JSON has no torch.Size(...)"},
    {"(np\\.|numpy\\.)?dtype\\('([^'\n]*)'\\)", "\"@\"", "JSON has no dtype(...)"},
    {"<class '([^'\n]*)'>", "\"$\"", "a dtype is a string, in double quotes"},
    {"(np\\.|numpy\\.|torch\\.)?(array|tensor)\\(([][0-9, \n-]*)\\)", "&",
     "JSON has no array(...)"},
    {"(np|numpy)\\.[a-z]+[0-9]*\\(([-+.0-9e]+)\\)", "@", "JSON's numbers are bare"},
    {"```[a-z]*", "", "a Markdown fence is no part of JSON"},
    {NAME "[ \t]*=[ \t]*[{]", "{", "a case file has no assignment"},
    {"(-?[0-9]+)\\.\\B", "$.0", "JSON has a digit after a number's point"},
    {"," SPACE "((#|//)[^\n]*\n" SPACE ")*[])}]", "", "JSON has no comma before a closing bracket"},
    {"\\(", "[", "JSON has lists in square brackets, and no tuples"},
    {"\\)", "]", "JSON has lists in square brackets, and no tuples"},
    {"'([^'\"\n]*)'", "\"$\"", "JSON's strings are in double quotes"},
    {"(\xe2\x80\x9c|\xe2\x80\x98)([^\"\xe2\n]*)(\xe2\x80\x9d|\xe2\x80\x99)", "\"@\"",
     "JSON's quotes are straight, not curly"},
    {"\xc2\xa0", " ", "a no-break space is not a space in JSON"},
    {"\xe2\x88\x92", "-", "JSON's minus is the plain hyphen"},
    {"(#|//)[^\r\n]*|/\\*[^*]*\\*/", "", "JSON has no comments, but a case can have a \"note\""},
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
  int line;                  /* of the file, that has been reached */
  int first_line, last_line; /* that have changed, or 0 */
  const char *causes[MOST_CAUSES];
} mending;

static void note(mending *m, const char *cause) {
  if (!m->first_line) m->first_line = m->line;
  m->last_line = m->line;
  for (int i = 0; i < MOST_CAUSES; i++) {
    if (!m->causes[i]) m->causes[i] = cause;
    if (strcmp(m->causes[i], cause) == 0) return;
  }
}

/* Mends what starts at `at`, and gives the place after it. */
static const char *mend_one(mending *m, const char *at) {
  static const char marks[] = "$@&";
  for (int i = 0; i < COUNT_OF(HABITS); i++) {
    regmatch_t found[5]; /* the whole twice, and then the groups */
    if (regexec(&m->patterns[i], at, COUNT_OF(found), found, 0) != 0) continue;
    const char *mended = HABITS[i].mended;
    if (!mended) text_add(&m->text, "%.*s", (int)found[0].rm_eo, at);
    if (mended) note(m, HABITS[i].cause);
    /* The bracket after a comma may need mending too. */
    if (*at == ',') return at + 1;
    for (; mended && *mended; mended++) {
      const char *mark = strchr(marks, *mended);
      const regmatch_t *group = mark ? &found[2 + (mark - marks)] : NULL;
      text_add(&m->text, "%.*s", group ? (int)(group->rm_eo - group->rm_so) : 1,
               group ? at + group->rm_so : mended);
    }
    return at + found[0].rm_eo;
  }
  text_add(&m->text, "%c", *at);
  return at + 1;
}

static bool ends_value(char last) { return last && strchr("\"]}0123456789el", last); }

static void mend(mending *m, const char *text) {
  for (int i = 0; i < COUNT_OF(HABITS); i++)
    if (regcomp(&m->patterns[i], path_of("^(%s)", HABITS[i].pattern).text, REG_EXTENDED) != 0)
      die("a pattern of pasted text is invalid");
  for (const char *at = text; *at;) {
    const size_t before = m->text.length;
    for (const char *end = mend_one(m, at); at < end; at++) {
      m->line += *at == '\n';
      if (*at == '\n' && at + 1 < end) m->last_line = m->line;
    }
    const char next = at[strspn(at, " \t\r\n")];
    if (m->text.length == before || !ends_value(m->text.chars[m->text.length - 1]) || !next ||
        !strchr("\"'{[-0123456789", next))
      continue;
    note(m, "a comma is missing");
    text_add(&m->text, ",");
  }
  for (int i = 0; i < COUNT_OF(HABITS); i++) regfree(&m->patterns[i]);
}

/* Shows the one line that has changed, or else the whole case. */
static void show_mended(const mending *m, const json_t *json, error *err) {
  const char *line = text_of(&m->text);
  for (int number = 1; number < m->first_line; number++) line = strchr(line, '\n') + 1;
  line += strspn(line, " \t");
  int length = (int)strcspn(line, "\r\n");
  while (length > 0 && line[length - 1] == ' ') length--;
  AUTO_FREE char *whole = json_for_people(json);
  whole[strlen(whole) - 1] = '\0';
  if (m->first_line == m->last_line && length == 0)
    APPEND(err->text, "\nTake the line out.");
  else if (m->first_line == m->last_line && length <= MOST_SHOWN)
    APPEND(err->text, "\nWrite the line as:\n    %.*s", length, line);
  else if (strlen(whole) <= MOST_SHOWN)
    APPEND(err->text, "\nWrite the file as:\n%s", whole);
  else
    APPEND(err->text, "\nIn Python, json.dumps() writes a case as JSON.");
}

static bool explain_habits(const char *text, error *err) {
  json_error_t first;
  json_decref(json_loads(text, 0, &first));
  mending m = {.line = 1};
  mend(&m, text);
  json_auto_t *json = json_loads(text_of(&m.text), 0, NULL);
  const bool explains = m.first_line && (json || m.first_line == first.line);
  if (explains) error_set(err, "line %d: %s", m.first_line, m.causes[0]);
  /* If the mended text is no JSON either, only the first cause is sure. */
  for (int i = 1; explains && json && i < MOST_CAUSES && m.causes[i]; i++)
    APPEND(err->text, "; %s", m.causes[i]);
  if (explains && json) show_mended(&m, json, err);
  if (explains && !json)
    APPEND(err->text, " (%s)\nIn Python, json.dumps() writes a case as JSON.", first.text);
  text_free(&m.text);
  return explains;
}

void explain_syntax(const char *text, size_t size, const json_error_t *syntax, error *err) {
  const enum json_error_code code = json_error_code(syntax);
  AUTO_FREE char *typed = size <= MOST_MENDED_BYTES ? must(strndup(text, size)) : NULL;
  for (char *at = typed; at && (at = strchr(at, '\r')); at++)
    if (at[1] != '\n') *at = '\n'; /* a line may end in CR alone */
  if (typed && code != json_error_duplicate_key && explain_habits(typed, err)) return;
  const char *cause = code == json_error_invalid_utf8    ? "the file is not UTF-8; save it as UTF-8"
                      : code == json_error_duplicate_key ? "a key is given twice"
                      : code == json_error_end_of_input_expected
                          ? "there is more text after the case"
                      : code != json_error_premature_end_of_input ? "this is not JSON"
                      : size ? "the file ends before a bracket or a quote is closed"
                             : "the file is empty";
  error_set(err, "line %d, column %d: %s (%s)", syntax->line, syntax->column, cause, syntax->text);
}
