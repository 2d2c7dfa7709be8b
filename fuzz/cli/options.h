/* The command line, parsed. */
#ifndef FUZZ_CLI_OPTIONS_H
#define FUZZ_CLI_OPTIONS_H

#include "fuzz/campaign/supervisor.h"

typedef enum {
  COMMAND_LIST,
  COMMAND_FUZZ,
  COMMAND_REPLAY,
  COMMAND_SHRINK,
  COMMAND_EXPLAIN,
  COMMAND_REPRO,
  COMMAND_SURVEY,
  COMMAND_ACCEPT,
  COMMAND_REPORT,
  COMMAND_CORPUS,
  COMMAND_INIT,
  COMMAND_COUNT
} command;

/* A string is NULL, and a number negative, if it has no default and was not given. */
typedef struct {
  const char *program_name; /* as it was typed */
  command command;
  string_list sources, paths, globs, compiler_flags;
  bool json, help, no_corpus, no_opening, no_sanitizers, values, strict;
  const char *engine, *shard, *out, *corpus, *note, *lang, *variant, *output;
  bool fixed, dry_run, plain;
  const char *html, *junit, *sarif, *markdown;
  double seconds, timeout;
  int64_t cases, seed, jobs, max_rank, max_extent, max_stride, max_offset;
} options;

typedef struct {
  const char *name, *arguments, *summary;
  int (*run)(const options *o, error *err); /* gives the exit status; with 2, `err` says why */
} command_info;

extern const command_info COMMANDS[COMMAND_COUNT];

/* `argv` starts after the command's name. */
bool options_parse(options *o, int argc, char **argv, error *err);

void print_command_help(command which);

int run_list(const options *o, error *err);
int run_fuzz(const options *o, error *err);
int run_replay(const options *o, error *err);
int run_shrink(const options *o, error *err);
int run_explain(const options *o, error *err);
int run_repro(const options *o, error *err);
int run_survey(const options *o, error *err);
int run_accept(const options *o, error *err);
int run_report(const options *o, error *err);
int run_corpus(const options *given, error *err);
int run_init(const options *o, error *err);

#endif
