/* Any file is refused with a message, or is a case that can be written and read back unchanged. */
#include "fuzz/case/case_file.h"

#include "tests/fuzz/parsers/driver.h"

#include <string.h>

static const char *const SIGNATURES[] = {
    ("x: f32|f16|c64|i8|i64|bool[*B, L], s: -1.5..2.0 -> y: f32|f16|c64|i8|i64|bool[*B, L] "
     "where L in 0.., all may be misaligned, y may alias x"),
    "x: float[*B, L, F], hop: 1..8 -> y: float[*B, (F-1)*hop+L]",
    "x: i32[*A, *B, T/2], inout y: f64[*B, N] where x in 0..N-1, y is inner_contiguous",
    ("x: bytes(3)|u16[*#S, N], z?: f8e4m3[*#S, N], k: {1, 4} -> y: bytes(3)|u16[*S, N] where "
     "stride(y, -1) % 2 == 0, y may be x, x may be field, x is aligned(2), z is sorted")};

static lf_status does_nothing(lf_call *call) {
  (void)call;
  return LF_OK;
}

static const target *target_number(int index) {
  static target *targets[COUNT_OF(SIGNATURES)];
  if (targets[index]) return targets[index];
  static const lf_variant variants[] = {{"view", does_nothing}, {"reshape", does_nothing}};
  const lf_target declared = {.size = sizeof declared,
                              .name = "t",
                              .signature = SIGNATURES[index],
                              .variants = variants,
                              .variant_count = COUNT_OF(variants)};
  error err;
  targets[index] = must(malloc(sizeof(target)));
  if (!target_init(targets[index], &declared, c_conventions(), &err))
    fail("a driver's signature is wrong", &err);
  return targets[index];
}

static void check_round_trip(const case_file *file) {
  error err = {""};
  case_file again;
  json_t *written = case_to_json(file, NULL);
  char *text = json_for_people(written);
  json_t *parsed = case_parse(text, strlen(text), &err);
  if (!parsed || !case_from_json(parsed, file->target, &again, &err))
    fail("a written case is refused", &err);
  json_t *rewritten = case_to_json(&again, NULL);
  if (!json_equal(written, rewritten)) fail("a written case reads differently", &err);
  json_decref(written);
  json_decref(parsed);
  json_decref(rewritten);
  case_file_free(&again);
  free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  error err = {""};
  json_t *json = case_parse((const char *)bytes, size, &err);
  if (!json && !err.text[0]) fail("refused without a message", &err);
  for (int i = 0; json && i < COUNT_OF(SIGNATURES); i++) {
    case_file file;
    err.text[0] = '\0';
    if (case_from_json(json, target_number(i), &file, &err))
      check_round_trip(&file);
    else if (!err.text[0])
      fail("refused without a message", &err);
    case_file_free(&file);
  }
  json_decref(json);
  return 0;
}
