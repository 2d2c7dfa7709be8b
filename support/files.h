/* Paths and whole files. */
#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include "support/error.h"
#include "support/text.h"

#include <stdio.h>

typedef struct {
  char text[4096];
} path;

path path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A name made safe as one part of a path. Names that differ stay different. */
phrase safe_file_name(const char *name);

/* A word, quoted for a shell if it needs that. The first returns the whole text. */
const char *add_shell_word(text_buffer *text, const char *word);
path shell_quoted(const char *word); /* dies if that is too long, as path_of() does */

uint64_t content_hash(const void *bytes, size_t size);

/* Unlike a process id, it differs between the machines that share a folder. */
uint64_t unique_number(void);

/* A hidden, unused name beside a file, under which to prepare it. */
path draft_name(const char *name);

bool is_directory(const char *name);
bool lies_in(const char *name, const char *folder); /* at any depth, once links are followed */
bool make_directories(const char *name, error *err);
void remove_tree(const char *name);

/* The contents, with a NUL after them, for the caller to free. NULL on error. */
char *read_file(const char *name, size_t most_bytes, size_t *size, error *err);

/* Creates its folder. Readers see the old file or the whole new one, whatever happens. */
bool write_file(const char *name, const void *bytes, size_t size, error *err);

/* The paths of a folder's entries that are not hidden, sorted. None if it cannot be read. */
string_list list_folder(const char *folder);

/* Adds the .json files at any depth in a folder, sorted by name. */
bool list_json_files(const char *folder, string_list *found, error *err);

#endif
