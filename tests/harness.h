/* What the unit tests of the core share. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "fuzz/case/case_file.h"
#include "fuzz/generate/decode.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static inline lf_status does_nothing(lf_call *call) {
  (void)call;
  return LF_OK;
}

/* Valid until the next call. */
static inline target *target_of(const char *signature_text, lf_kernel kernel) {
  static target t;
  error err;
  const lf_variant variant = {NULL, kernel};
  const lf_target declared = {.size = sizeof declared,
                              .name = "t",
                              .signature = signature_text,
                              .variants = &variant,
                              .variant_count = 1};
  if (!target_init(&t, &declared, c_conventions(), &err)) fail_msg("%s", err.text);
  return &t;
}

/* Reads a case whose JSON is written with single quotes. */
static inline bool try_case(const target *t, const char *members, case_file *file, error *err) {
  char text[2048];
  PRINT_TO(text, "{'target': 't', %s}", members);
  for (char *c = text; *c; c++)
    if (*c == '\'') *c = '"';
  memset(file, 0, sizeof *file);
  json_t *json = case_parse(text, strlen(text), err);
  const bool read = json && case_from_json(json, t, file, err);
  json_decref(json);
  return read;
}

static inline case_file case_of(const target *t, const char *members) {
  case_file file;
  error err;
  if (!try_case(t, members, &file, &err)) fail_msg("%s", err.text);
  return file;
}

static inline void random_case(const signature *sig, rng *r, test_case *c) {
  uint8_t bytes[MAX_INPUT_BYTES];
  random_bytes(r, bytes, decode_size(sig));
  decode_case(sig, bytes, decode_size(sig), NULL, c);
}

static inline void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("'%s' is not in: %s", part, text);
}

#endif
