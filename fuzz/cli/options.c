#include "fuzz/cli/options.h"

#include "fuzz/source/program.h"
#include "oracle/tensor/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FOR(name) (1U << COMMAND_##name)
#define EVERY ((1U << COMMAND_COUNT) - 1)
#define WITH_TARGETS (EVERY & ~FOR(REPORT) & ~FOR(INIT))
#define WITH_PATHS (EVERY & ~FOR(LIST) & ~FOR(FUZZ) & ~FOR(SURVEY))
#define FUZZING (FOR(FUZZ) | FOR(SURVEY))
#define ONE_CASE (FOR(SHRINK) | FOR(EXPLAIN) | FOR(REPRO))
#define AT(field) offsetof(options, field)

typedef struct {
  const char *name, *alias, *value;
  enum { SWITCH, TEXT, LIST, SECONDS, INTEGER } kind;
  unsigned commands;
  size_t field;
  int64_t low, high;
  const char *help;
} flag;

static const flag FLAGS[] = {
    {"-t", "--target", "GLOB", LIST, WITH_TARGETS, AT(run.globs), 0, 0,
     "only these targets; may be repeated"},
    {"--engine", NULL, "NAME", TEXT, FOR(FUZZ), AT(run.engine), 0, 0,
     "libfuzzer (the default if the code can be instrumented), afl, random, exhaustive"},
    {"--time", NULL, "SECONDS", SECONDS, FUZZING, AT(run.seconds), 0, 0,
     "shared among the targets (30)"},
    {"--cases", NULL, "N", INTEGER, FUZZING, AT(run.cases), 1, INT64_MAX,
     "for each target; lifts the default time"},
    {"--seed", NULL, "N", INTEGER, FUZZING, AT(run.seed), 0, INT64_MAX, "repeats a run"},
    {"-j", "--jobs", "N", INTEGER, FUZZING, AT(run.jobs), 1, 256, "workers (1)"},
    {"--timeout", NULL, "SECONDS", SECONDS, WITH_TARGETS, AT(run.timeout), 0, 0,
     "after which a call has hung (10)"},
    {"--shard", NULL, "I/N", TEXT, FOR(FUZZ), AT(run.shard), 0, 0,
     "run part I of N, counting from 0 (in a Slurm job array, the task's)"},
    {"--out", NULL, "DIR", TEXT, FOR(FUZZ) | FOR(SHRINK) | FOR(CORPUS), AT(run.out), 0, 0,
     "for what is found (layoutfuzz-out)"},
    {"--corpus", NULL, "DIR", TEXT, FOR(FUZZ) | FOR(REPLAY) | FOR(ACCEPT) | FOR(CORPUS),
     AT(run.corpus), 0, 0, "of known cases (corpus)"},
    {"--no-corpus", NULL, NULL, SWITCH, FOR(FUZZ), AT(run.no_corpus), 0, 0,
     "count every finding as new, and start from no earlier input"},
    {"--no-corpus", NULL, NULL, SWITCH, FOR(CORPUS), AT(run.no_corpus), 0, 0,
     "the engines' inputs only"},
    {"--dry-run", NULL, NULL, SWITCH, FOR(CORPUS), AT(dry_run), 0, 0,
     "say what merge or prune would do"},
    {"--no-opening", NULL, NULL, SWITCH, FOR(FUZZ), AT(run.no_opening), 0, 0,
     "skip the systematic opening pass"},
    {"--no-sanitizers", NULL, NULL, SWITCH, WITH_TARGETS & ~FOR(CORPUS), AT(run.no_sanitizers), 0,
     0, "build with plain cc -O2; for the random and exhaustive engines"},
    {"--max-rank", NULL, "N", INTEGER, FOR(FUZZ), AT(run.max_rank), 0, MAX_RANK,
     "exhaustive: dims of a tensor"},
    {"--max-extent", NULL, "N", INTEGER, FOR(FUZZ), AT(run.max_extent), 1, 4096,
     "exhaustive: values of a dim or a scalar"},
    {"--max-stride", NULL, "N", INTEGER, FOR(FUZZ), AT(run.max_stride), 0, 1 << 20,
     "exhaustive: strides go from -N to N"},
    {"--max-offset", NULL, "N", INTEGER, FOR(FUZZ), AT(run.max_offset), 0, 1 << 20,
     "exhaustive: elements before a tensor"},
    {"--values", NULL, NULL, SWITCH, FOR(REPLAY), AT(run.values), 0, 0,
     "show the inputs and outputs"},
    {"--strict", NULL, NULL, SWITCH, FOR(REPLAY), AT(strict), 0, 0,
     "fail if an expected failure is fixed"},
    {"--strict", NULL, NULL, SWITCH, FOR(FUZZ), AT(strict), 0, 0,
     "status 2 if a target has a warning, and nothing is new"},
    {"--strict", NULL, NULL, SWITCH, FOR(REPORT), AT(strict), 0, 0,
     "status 1 for a new finding, else 2 for a warning or a missing shard"},
    {"--note", NULL, "TEXT", TEXT, FOR(ACCEPT), AT(run.note), 0, 0, "to be stored with each case"},
    {"--fixed", NULL, NULL, SWITCH, FOR(ACCEPT), AT(run.fixed), 0, 0,
     "only expect the corpus's fixed failures to pass"},
    {"--variant", NULL, "NAME", TEXT, ONE_CASE, AT(run.variant), 0, 0, "only this variant"},
    {"--lang", NULL, "NAME", TEXT, FOR(REPRO), AT(lang), 0, 0, "c (the default), numpy or torch"},
    {"--plain", NULL, NULL, SWITCH, FOR(REPRO), AT(plain), 0, 0,
     "a short program for a bug report; in C it needs no cmocka"},
    {"-o", "--output", "FILE", TEXT, FOR(SHRINK) | FOR(REPRO), AT(output), 0, 0,
     "write the result there"},
    {"--html", NULL, "FILE", TEXT, FOR(REPORT), AT(html), 0, 0, "one self-contained page"},
    {"--markdown", NULL, "FILE", TEXT, FOR(REPORT), AT(markdown), 0, 0,
     "a summary for CI; printed if no file is asked for"},
    {"--junit", NULL, "FILE", TEXT, FOR(REPORT), AT(junit), 0, 0, "JUnit XML"},
    {"--sarif", NULL, "FILE", TEXT, FOR(REPORT), AT(sarif), 0, 0, "SARIF 2.1.0"},
    {"--json", NULL, NULL, SWITCH, EVERY, AT(json), 0, 0, "print the result as JSON"},
    {"--help", "-h", NULL, SWITCH, EVERY, AT(help), 0, 0, "show this"},
};

void print_options(command which) {
  for (const flag *f = FLAGS; f < FLAGS + COUNT_OF(FLAGS); f++)
    if (f->commands >> which & 1)
      printf("  %-18s %s\n", path_of("%s %s", f->name, f->value ? f->value : "").text, f->help);
  if (WITH_TARGETS >> which & 1) printf("  %-18s %s\n", "-- FLAG...", "go to the compiler");
}

static bool store(options *o, const flag *f, const char *text, error *err) {
  void *field = (char *)o + f->field;
  char *end;
  errno = 0;
  if (f->kind == LIST) {
    list_add(field, text);
  } else if (f->kind == TEXT) {
    *(const char **)field = text;
    if (!*text && f->field != AT(run.note))
      return FAIL(err, "%s needs %s, not nothing", f->name, f->value);
    /* Or the paths below it would read as options in the commands that are suggested. */
    if (*text == '-' && strcmp(f->value, "DIR") == 0)
      *(const char **)field = must(strdup(path_of("./%s", text).text));
  } else if (f->kind == SECONDS) {
    const double seconds = *(double *)field = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds < 1e9))
      return FAIL(err, "%s needs a number of seconds above 0, not '%s'", f->name, text);
  } else {
    const int64_t number = *(int64_t *)field = strtoll(text, &end, 10);
    if (end == text || *end || errno || number < f->low || number > f->high)
      return FAIL(err, "%s needs a whole number from %" PRId64 " to %" PRId64 ", not '%s'", f->name,
                  f->low, f->high, text);
  }
  return true;
}

static const flag *find_flag(const options *o, const char *name, error *err) {
  name_hint hint = {.typed = name};
  for (const flag *f = FLAGS; f < FLAGS + COUNT_OF(FLAGS); f++) {
    if (!(f->commands >> o->command & 1)) continue;
    if (strcmp(name, f->name) == 0 || (f->alias && strcmp(name, f->alias) == 0)) return f;
    hint_consider(&hint, f->name);
  }
  error_set(err, "%s has no option %s; %s", o->command_name, name, hint_text(&hint).text);
  if (name[1] != '-' && strchr("IDlLOWf", name[1]))
    APPEND(err->text, "\nCompiler flags go after --");
  return NULL;
}

/* Takes "--name value", "--name=value", "-j 2" and "-j2". Moves `*at` past a separate value. */
static bool parse_flag(options *o, int argc, char **argv, int *at, error *err) {
  const char *word = argv[*at];
  const size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
  const char *value = word[length] ? word + length + (word[length] == '=') : NULL;
  const flag *f = find_flag(o, path_of("%.*s", (int)(length < 99 ? length : 99), word).text, err);
  if (!f) return false;
  if (f->kind == SWITCH) {
    *(bool *)((char *)o + f->field) = true;
    return !value || FAIL(err, "%s takes no value", f->name);
  }
  if (!value && *at + 1 == argc) return FAIL(err, "%s needs %s after it", f->name, f->value);
  return store(o, f, value ? value : argv[++*at], err);
}

bool options_parse(options *o, int argc, char **argv, error *err) {
  const unsigned which = 1U << o->command;
  for (int at = 0; at < argc; at++) {
    const char *word = argv[at];
    if (strcmp(word, "--") == 0) {
      while (++at < argc)
        list_add(which & WITH_TARGETS ? &o->run.source.compiler_flags : &o->run.paths, argv[at]);
    } else if (word[0] == '-' && word[1]) {
      if (!parse_flag(o, argc, argv, &at, err)) return false;
    } else {
      const bool is_source =
          which & WITH_TARGETS && (is_source_name(word) || !(which & WITH_PATHS));
      list_add(is_source ? &o->run.source.names : &o->run.paths, word);
    }
  }
  return !(o->run.corpus && o->run.no_corpus) ||
         FAIL(err, "give --corpus or --no-corpus, not both");
}
