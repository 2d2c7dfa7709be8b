/* The command line, parsed. */
#ifndef FUZZ_CLI_OPTIONS_H
#define FUZZ_CLI_OPTIONS_H

#include "fuzz/campaign/settings.h"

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

typedef struct {
  settings run;
  command command;
  const char *command_name;
  bool json, help, strict, dry_run, plain;
  const char *lang, *output, *html, *junit, *sarif, *markdown; /* NULL if not given */
} options;

/* `argv` starts after the command's name. */
bool options_parse(options *o, int argc, char **argv, error *err);

void print_options(command which);

#endif
