/* Parses a command's options, and prints their help, from one table. */
#include "fuzz/cli/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Sets of commands, as their names between spaces. */
#define FUZZING "fuzz survey"
#define ONE_CASE "shrink explain repro"
#define WITH_TARGETS_BUT_CORPUS "list replay accept " FUZZING " " ONE_CASE
#define WITH_TARGETS WITH_TARGETS_BUT_CORPUS " corpus"
#define WITHOUT_PATHS "list " FUZZING
#define EVERY WITH_TARGETS " report init harvest"

#define AT(member) .field = offsetof(options, member)

typedef struct {
  const char *name, *value;
  enum { SWITCH, TEXT, LIST, SECONDS, INTEGER } kind;
  const char *commands;
  size_t field;
  const char *help;
  int64_t low, high; /* of an INTEGER */
  const char *alias;
} flag;

static const flag FLAGS[] = {
    {"-t", "GLOB", LIST, WITH_TARGETS, AT(run.globs), "only these targets; may be repeated",
     .alias = "--target"},
    {"--exclude", "GLOB", LIST, "fuzz", AT(run.exclusions),
     "not these functions of a harvest; may be repeated"},
    {"--engine", "NAME", TEXT, "fuzz", AT(run.engine),
     "libfuzzer (the default if the code can be instrumented), afl, random, exhaustive"},
    {"--time", "SECONDS", SECONDS, FUZZING, AT(run.seconds), "shared among the targets (30)"},
    {"--cases", "N", INTEGER, FUZZING, AT(run.cases), "for each target; lifts the default time", 1,
     INT64_MAX},
    {"--seed", "N", INTEGER, FUZZING, AT(run.seed), "repeats a run", 0, INT64_MAX},
    {"-j", "N", INTEGER, FUZZING, AT(run.jobs), "workers (1)", 1, 256, .alias = "--jobs"},
    {"--timeout", "SECONDS", SECONDS, WITH_TARGETS, AT(run.timeout),
     "after which a call has hung (10)"},
    {"--refusal", "REGEX", LIST, WITH_TARGETS, AT(run.refusals),
     "an abort whose message matches skips the case; may be repeated"},
    {"--shard", "I/N", TEXT, "fuzz", AT(run.shard),
     "run part I of N, counting from 0 (in a Slurm job array, the task's)"},
    {"--out", "DIR", TEXT, "fuzz shrink corpus", AT(run.out), "for what is found (layoutfuzz-out)"},
    {"--corpus", "DIR", TEXT, "fuzz replay accept corpus", AT(run.corpus),
     "of known cases (corpus)"},
    {"--no-corpus", NULL, SWITCH, "fuzz", AT(run.no_corpus),
     "count every finding as new, and start from no earlier input"},
    {"--no-corpus", NULL, SWITCH, "corpus", AT(run.no_corpus), "the engines' inputs only"},
    {"--dry-run", NULL, SWITCH, "corpus", AT(dry_run), "say what merge or prune would do"},
    {"--no-opening", NULL, SWITCH, "fuzz", AT(run.no_opening), "skip the systematic opening pass"},
    {"--no-batches", NULL, SWITCH, "fuzz", AT(run.no_batches),
     "draw new values and call the oracle for every case"},
    {"--no-variations", NULL, SWITCH, "fuzz", AT(run.no_variations),
     "Python: run the examples, but no variations of them"},
    {"--no-sanitizers", NULL, SWITCH, WITH_TARGETS_BUT_CORPUS, AT(run.no_sanitizers),
     "build with plain cc -O2; for the random and exhaustive engines"},
    {"--emulate-gpu", NULL, SWITCH, WITH_TARGETS " harvest", AT(run.source.emulate_gpu),
     "Python: run Triton kernels on the CPU, and keep \"cuda\" tensors there"},
    {"--device", "NAME", TEXT, WITH_TARGETS_BUT_CORPUS, AT(run.source.device),
     "for a .cu SOURCE: cpu (the default), or cuda to build with nvcc and run on a GPU"},
    {"--max-rank", "N", INTEGER, "fuzz", AT(run.max_rank), "exhaustive: dims of a tensor", 0,
     MAX_RANK},
    {"--max-extent", "N", INTEGER, "fuzz", AT(run.max_extent),
     "exhaustive: values of a dim or a scalar", 1, 4096},
    {"--max-stride", "N", INTEGER, "fuzz", AT(run.max_stride),
     "exhaustive: strides go from -N to N", 0, 1 << 20},
    {"--max-offset", "N", INTEGER, "fuzz", AT(run.max_offset),
     "exhaustive: elements before a tensor", 0, 1 << 20},
    {"--values", NULL, SWITCH, "replay", AT(run.values), "show the inputs and outputs"},
    {"--strict", NULL, SWITCH, "replay", AT(strict), "fail if an expected failure is fixed"},
    {"--strict", NULL, SWITCH, "fuzz", AT(strict),
     "status 2 if a target has a warning, and nothing is new"},
    {"--strict", NULL, SWITCH, "report", AT(strict),
     "status 1 for a new finding, else 2 for a warning or a missing shard"},
    {"--note", "TEXT", TEXT, "accept", AT(run.note), "to be stored with each case"},
    {"--fixed", NULL, SWITCH, "accept", AT(run.fixed),
     "only expect the corpus's fixed failures to pass"},
    {"--variant", "NAME", TEXT, ONE_CASE, AT(run.variant), "only this variant"},
    {"--lang", "NAME", TEXT, "repro", AT(lang), "c (the default), numpy or torch"},
    {"--plain", NULL, SWITCH, "repro", AT(plain),
     "a short program for a bug report; in C it needs no cmocka"},
    {"-o", "FILE", TEXT, "shrink repro", AT(output), "write the result there", .alias = "--output"},
    {"--html", "FILE", TEXT, "report", AT(html), "one self-contained page"},
    {"--markdown", "FILE", TEXT, "report", AT(markdown),
     "a summary for CI; printed if no file is asked for"},
    {"--junit", "FILE", TEXT, "report", AT(junit), "JUnit XML"},
    {"--sarif", "FILE", TEXT, "report", AT(sarif), "SARIF 2.1.0"},
    {"--sarif-new-only", NULL, SWITCH, "report", AT(sarif_new_only),
     "leave known findings out of it, as GitHub would show them as open"},
    {"--group", "ID", LIST, "accept", AT(groups), "all cases of that group; may be repeated"},
    {"--out", "DIR", TEXT, "accept", AT(run.out), "of the run that has the group (layoutfuzz-out)"},
    {"-o", "DIR", TEXT, "harvest", AT(output), "for the harvest; one that is there is replaced",
     .alias = "--output"},
    {"--doctests", NULL, SWITCH, "harvest", AT(doctests), "run the examples in the docstrings"},
    {"--private", NULL, SWITCH, "harvest", AT(with_private), "also record private functions"},
    {"--append", NULL, SWITCH, "harvest", AT(append), "add to the harvest that is in DIR"},
    {"--max-mb", "N", INTEGER, "harvest", AT(most_megabytes), "the limit of disk, in MiB (512)", 1,
     1 << 20},
    {"-j", "N", INTEGER, "harvest", AT(run.jobs), "docstrings at a time (1)", 1, 256,
     .alias = "--jobs"},
    {"--timeout", "SECONDS", SECONDS, "harvest", AT(run.timeout), "for one docstring (10)"},
    {"--json", NULL, SWITCH, EVERY, AT(json), "print the result as JSON"},
    {"--help", NULL, SWITCH, EVERY, AT(help), "show this", .alias = "-h"},
};

static bool is_among(const char *command, const char *commands) {
  return strstr(path_of(" %s ", commands).text, path_of(" %s ", command).text) != NULL;
}

void print_options(const char *command) {
  for (const flag *f = FLAGS; f < FLAGS + COUNT_OF(FLAGS); f++)
    if (is_among(command, f->commands))
      printf("  %-18s %s\n", path_of("%s %s", f->name, f->value ? f->value : "").text, f->help);
  if (is_among(command, WITH_TARGETS)) printf("  %-18s %s\n", "-- FLAG...", "go to the compiler");
  if (is_among(command, "harvest"))
    printf("  %-18s %s\n", "-- COMMAND...", "a command that runs Python, such as pytest");
}

static bool store(options *o, const flag *f, const char *text, error *err) {
  void *field = (char *)o + f->field;
  char *end;
  errno = 0;
  if (f->kind == LIST) {
    list_add(field, text);
    if (!*text && f->field == offsetof(options, run.refusals))
      return FAIL(err, "%s needs %s, not nothing", f->name, f->value);
  } else if (f->kind == TEXT) {
    *(const char **)field = text;
    if (!*text && f->field != offsetof(options, run.note))
      return FAIL(err, "%s needs %s, not nothing", f->name, f->value);
    /* Without "./", a path in that folder would look like an option in a suggested command. */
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
    if (!is_among(o->command, f->commands)) continue;
    if (strcmp(name, f->name) == 0 || (f->alias && strcmp(name, f->alias) == 0)) return f;
    hint_consider(&hint, f->name);
  }
  error_set(err, "%s has no option %s; %s", o->command, name, hint_text(&hint).text);
  if (is_among(o->command, "harvest"))
    APPEND(err->text, "\nThe command to record goes after --");
  else if (name[1] != '-' && strchr("IDlLOWf", name[1]))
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

static bool spares_sources(const options *o, error *err) {
  struct stat written, source;
  if (!o->output || stat(o->output, &written) != 0) return true;
  for (int i = 0; i < o->run.source.names.count; i++)
    if (stat(o->run.source.names.items[i], &source) == 0 && source.st_dev == written.st_dev &&
        source.st_ino == written.st_ino)
      return FAIL(err, "-o would replace the source %s; name another file",
                  o->run.source.names.items[i]);
  return true;
}

bool options_parse(options *o, int argc, char **argv, error *err) {
  const bool has_targets = is_among(o->command, WITH_TARGETS);
  for (int at = 0; at < argc; at++) {
    const char *word = argv[at];
    if (strcmp(word, "--") == 0) {
      string_list *rest = has_targets                       ? &o->run.source.compiler_flags
                          : is_among(o->command, "harvest") ? &o->recorded_command
                                                            : &o->run.paths;
      while (++at < argc) list_add(rest, argv[at]);
    } else if (word[0] == '-' && word[1]) {
      if (!parse_flag(o, argc, argv, &at, err)) return false;
    } else {
      const bool is_source =
          has_targets && (is_source_name(word) || is_among(o->command, WITHOUT_PATHS));
      list_add(is_source ? &o->run.source.names : &o->run.paths, word);
    }
  }
  if (o->run.corpus && o->run.no_corpus) return FAIL(err, "give --corpus or --no-corpus, not both");
  return spares_sources(o, err);
}
