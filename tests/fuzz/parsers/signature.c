/* Any text is refused with a message, or is a signature whose drawn cases are valid. */
#include "fuzz/generate/decode.h"
#include "oracle/model/relayout.h"
#include "tests/fuzz/parsers/driver.h"

#include <stdlib.h>
#include <string.h>

static void check_valid(const signature *sig, test_case *c, const char *otherwise) {
  error err;
  if (!binding_check(sig, &c->bound, false, &err)) fail(otherwise, &err);
  for (int i = 0; i < sig->operand_count; i++)
    if (!case_finish(sig, c, i, &err)) fail(otherwise, &err);
}

static void draw_cases(const signature *sig, rng r) {
  for (int n = 0; n < 4; n++) {
    uint8_t bytes[MAX_INPUT_BYTES];
    test_case c;
    random_bytes(&r, bytes, decode_size(sig));
    decode_case(sig, bytes, decode_size(sig), NULL, &c);
    check_valid(sig, &c, "a drawn case is invalid");
    case_remove_traits(sig, &c, (int)rng_below(&r, sig->operand_count), (traits)rng_next(&r));
    check_valid(sig, &c, "a reduced case is invalid");
    case_make_plain(sig, &c);
    check_valid(sig, &c, "a plain case is invalid");
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static signature sig;
  char *text = must(strndup((const char *)bytes, size));
  error err = {""};
  if (signature_parse(&sig, text, &err))
    draw_cases(&sig, (rng){hash_name(0, text)});
  else if (!err.text[0])
    fail("refused without a message", &err);
  free(text);
  return 0;
}
