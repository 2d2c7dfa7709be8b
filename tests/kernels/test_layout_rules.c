/* The strided-tensor library against PyTorch's answers in tests/golden/layout_rules.txt. */
#include "host.h"
#include "kernels/copy.h"
#include "kernels/memory_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_BYTES 256
#define STORAGE_ELEMENTS (1 << 16)

static dims parse_list(const char *text) {
  dims list = {0};
  while (*text != '\0' && *text != '_') {
    char *end;
    assert_true(list.count < STRIDED_MAX_RANK);
    list.at[list.count++] = strtoll(text, &end, 10);
    text = *end == ',' ? end + 1 : end;
  }
  return list;
}

static char *print_list(char *text, const int64_t *list, int count) {
  for (int i = 0; i < count; i++) text += sprintf(text, "%s%" PRId64, i ? "," : "", list[i]);
  return text + sprintf(text, "%s", count ? " " : "_ ");
}

static void *allocate(void *owner, size_t bytes) {
  (void)owner;
  return host_allocate(bytes);
}

/* Returns false if the operation refuses. */
static bool apply(const char *operation, const strided *tensor, dims arguments, strided *result) {
  const scratch_source scratch = {allocate, NULL};
  const int64_t *at = arguments.at;
  if (strcmp(operation, "view") == 0) return strided_view(tensor, arguments.count, at, result);
  if (strcmp(operation, "reshape") == 0) {
    *result = strided_reshape(tensor, arguments.count, at, &scratch);
  } else if (strcmp(operation, "contiguous") == 0) {
    *result = strided_contiguous(tensor, &scratch);
  } else if (strcmp(operation, "expand") == 0) {
    *result = strided_expand(tensor, arguments.count, at);
  } else if (strcmp(operation, "narrow") == 0) {
    *result = strided_narrow(tensor, (int)at[0], at[1], at[2]);
  } else if (strcmp(operation, "unfold") == 0) {
    *result = strided_unfold(tensor, (int)at[0], at[1], at[2]);
  } else {
    assert_string_equal(operation, "permute");
    int order[STRIDED_MAX_RANK];
    for (int d = 0; d < STRIDED_MAX_RANK; d++) order[d] = (int)at[d];
    *result = strided_permute(tensor, order);
  }
  return true;
}

/* Answers the line's question in the line's own format, and compares the two. */
static void check_line(const char *line) {
  static float storage[STORAGE_ELEMENTS];
  char shape[64], strides[64], operation[16], arguments[64];
  assert_int_equal(sscanf(line, "%63s %63s %*s %15s %63s", shape, strides, operation, arguments),
                   4);
  const dims extents = parse_list(shape);
  const dims steps = parse_list(strides);
  strided tensor = {.base = (char *)storage, .type = ELEMENT_F32, .rank = extents.count};
  memcpy(tensor.shape, extents.at, sizeof tensor.shape);
  memcpy(tensor.strides, steps.at, sizeof tensor.strides);

  char answer[4 * TEXT_BYTES];
  char *end = answer;
  end += sprintf(end, "%s %s %d%d%d%d %s %s ", shape, strides, strided_is_contiguous(&tensor),
                 strided_is_channels_last(&tensor), strided_is_channels_last_3d(&tensor),
                 (int)strided_suggest_format(&tensor), operation, arguments);
  strided result;
  if (apply(operation, &tensor, parse_list(arguments), &result)) {
    end = print_list(end, result.shape, result.rank);
    end = print_list(end, result.strides, result.rank);
    sprintf(end, "%" PRId64 "\n", result.base == tensor.base ? result.offset : -1);
  } else {
    sprintf(end, "x\n");
  }
  assert_string_equal(answer, line);
}

static void rules_match_pytorch(void **state) {
  (void)state;
  FILE *file = fopen(LF_SOURCE_DIR "/tests/golden/layout_rules.txt", "r");
  assert_non_null(file);
  int views = 0;
  char line[TEXT_BYTES];
  while (fgets(line, sizeof line, file)) {
    if (line[0] == '#') continue;
    check_line(line);
    views += strstr(line, " view ") != NULL;
  }
  fclose(file);
  assert_true(views >= 5000);
}

int main(void) {
  const struct CMUnitTest tests[] = {HOST_TEST(rules_match_pytorch)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
