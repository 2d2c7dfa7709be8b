#include "fuzz/worker/refusal_message.h"

#include "support/files.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <string.h>

/* libstdc++ gives an exception's text a line of its own, after that of its type. */
#define WHAT_LINE "\n  what():"

enum { REMEMBERED = 64, LONG_REASON = 160 };

static regex_t compiled;
static bool has_compiled;

/* A search takes as long as many small cases, and a kernel has few messages. */
static struct {
  uint64_t hash; /* of the text; 0 if the place is free */
  char reason[MAX_DETAIL];
} matched[REMEMBERED];

void refusal_use_pattern(const char *pattern) {
  if (has_compiled) regfree(&compiled);
  has_compiled = regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) == 0;
  if (!has_compiled) die("cannot compile the pattern '%s'", pattern);
  memset(matched, 0, sizeof matched);
}

/* glibc aborts so on damaged memory, which is never a refusal. It may then hold the lock of the
 * heap, which regexec() would wait for. */
static bool tells_of_damaged_memory(const char *printed) {
  static const char *const starts[] = {
      "malloc(): ",          "free(): ",           "realloc(): ",
      "munmap_chunk(): ",    "malloc_consolidate", "double free or corruption",
      "corrupted size vs. ", "corrupted double-",  "Fatal glibc error",
      "*** stack smashing",  "*** buffer overflow"};
  for (const char *line = printed; line; line = strchr(line, '\n')) {
    line += *line == '\n';
    for (int i = 0; i < COUNT_OF(starts); i++)
      if (strncmp(line, starts[i], strlen(starts[i])) == 0) return true;
  }
  return false;
}

static bool starts_what_line(const char *at) {
  return strncmp(at, WHAT_LINE, strlen(WHAT_LINE)) == 0;
}

static const char *start_of_line(const char *text, const char *at) {
  while (at > text && (at[-1] != '\n' || starts_what_line(at - 1))) at--;
  return at;
}

static const char *end_of_line(const char *at) {
  while (*at && (*at != '\n' || starts_what_line(at))) at++;
  return at;
}

/* assert() starts with the worker's name. A long line also loses the folders of its file, or the
 * condition would be cut off. */
static const char *without_prefix(const char *line, const char *end) {
  const size_t name = strlen(program_invocation_short_name);
  if (strncmp(line, program_invocation_short_name, name) == 0 && strncmp(line + name, ": ", 2) == 0)
    line += name + 2;
  if (*line != '/' || end - line <= LONG_REASON) return line;
  return (const char *)memrchr(line, '/', strcspn(line, ": \n")) + 1;
}

static void copy_as_one_line(const char *from, const char *end, char *reason) {
  size_t used = 0;
  for (; from < end && used < MAX_DETAIL - 1; from++) {
    if (!isspace((unsigned char)*from))
      reason[used++] = *from;
    else if (used && reason[used - 1] != ' ')
      reason[used++] = ' ';
  }
  reason[used - (used && reason[used - 1] == ' ')] = '\0';
}

static bool search(const char *printed, char *reason) {
  regmatch_t match;
  printed += strspn(printed, "\n");
  if (!*printed || tells_of_damaged_memory(printed) ||
      regexec(&compiled, printed, 1, &match, 0) != 0)
    return false;
  const char *end = end_of_line(printed + match.rm_eo - (match.rm_eo > match.rm_so));
  copy_as_one_line(without_prefix(start_of_line(printed, printed + match.rm_so), end), end, reason);
  return true;
}

bool refusal_matches(const char *printed, char reason[MAX_DETAIL]) {
  const uint64_t hash = content_hash(printed, strlen(printed)) | 1;
  const size_t place = (hash >> 1) % REMEMBERED;
  if (matched[place].hash != hash && !search(printed, matched[place].reason)) return false;
  matched[place].hash = hash;
  memcpy(reason, matched[place].reason, MAX_DETAIL);
  return true;
}
