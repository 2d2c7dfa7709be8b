/* Case files, format 1. docs/case-files.md is the specification. */
#ifndef FUZZ_CASE_CASE_FILE_H
#define FUZZ_CASE_CASE_FILE_H

#include "fuzz/case/json_values.h"
#include "fuzz/case/names.h"
#include "fuzz/case/symptom.h"
#include "oracle/model/target.h"
#include "oracle/model/value_set.h"
#include "oracle/model/verdict.h"
#include "oracle/signature/solve.h"

enum { CASE_FORMAT = 1, MAX_STORED_VALUES = 4096, MAX_VARIED_VALUES = 1 << 16 };

#define MAX_CASE_FILE_BYTES ((size_t)256 << 20)

typedef struct {
  const target *target;
  test_case c;      /* the case itself */
  int before_count; /* cases to run first, for a kernel that keeps state */
  test_case *before;
  verdict expect[MAX_VARIANTS];
  symptom symptoms[MAX_VARIANTS]; /* of the expected failures */
  bool sanitized;                 /* the expected failures were seen under the sanitizers */
  bool library_frames; /* an expected crash stands only for its own function of a library */
  bool has_expect;
  char *note;   /* or NULL */
  void **owned; /* the tensors' values */
  int owned_count;
} case_file;

/* Parses the text of a case file, and checks its version and that it names a target. */
json_t *case_parse(const char *text, size_t size, error *err);

/* Messages start with the place in the JSON. Free the result even on failure. */
bool case_from_json(const json_t *json, const target *t, case_file *file, error *err);

void case_file_free(case_file *file);

/* A complete case. `inputs`, which may be NULL, gives the values to store where the case itself has
 * none. */
json_t *case_to_json(const case_file *file, const value_set *inputs);

/* For case_read.c: binds the dims from the shapes and scalars that a file gives. */
bool bind_given(const signature *sig, binding_goal *goal, binding *b, error *err);

#endif
