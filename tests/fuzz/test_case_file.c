#include "oracle/model/values.h"
#include "tests/harness.h"

static void written_cases_read_back_the_same(void **state) {
  (void)state;
  const target *t =
      target_of("x: f16|bf16|f64|c64|i8|i64|bool[*A, *B, 2*N+M], k: -9..9, s: 0.1..0.7, z: f32[*B] "
                "-> y: f32[*A] where all may be misaligned, y may alias z, B in 0.., "
                "x is not broadcast|overlapping, z is not broadcast|overlapping",
                does_nothing);
  rng r = {6};
  value_set values = {0};
  for (int round = 0; round < 1500; round++) {
    case_file file = {.target = t}, again;
    random_case(&t->sig, &r, &file.c);
    value_set_fit(&values, &t->sig, &file.c);
    for (int i = 0; i < 2; i++) values_from_seed(&t->sig, &file.c, i, values.of[i]);
    json_t *json = case_to_json(&file, &values);
    char *text = json_for_people(json);
    error err;
    json_t *parsed = case_parse(text, strlen(text), &err);
    if (!parsed || !case_from_json(parsed, t, &again, &err)) {
      fail_msg("%s\n%.900s", err.text, text);
      return;
    }
    assert_true(case_hash(&t->sig, &again.c) == case_hash(&t->sig, &file.c));
    const case_tensor *x = again.c.tensors;
    assert_int_equal(x->values != NULL, layout_count(&x->layout) <= MAX_STORED_VALUES);
    if (x->values) assert_memory_equal(x->values, values.of[0], (size_t)tensor_bytes(x));
    case_file_free(&again);
    json_decref(json);
    json_decref(parsed);
    free(text);
  }
  value_set_free(&values);
}

static void special_values_lose_nothing(void **state) {
  (void)state;
  const target *t = target_of("x: f64[4], n: i64[2] -> y: f32[]", does_nothing);
  case_file file = case_of(t, "'tensors': {'x': {'values': ['nan', '-inf', -0.0, 5e-324]},"
                              " 'n': {'values': ['-9223372036854775808', 9007199254740992]}}");
  json_t *json = case_to_json(&file, NULL);
  char *text = json_for_people(json);
  assert_contains(text, "[\"nan\", \"-inf\", -0.0, ");
  assert_contains(text, "e-324]"); /* with as many digits as this release of Jansson prints */
  assert_contains(text, "[\"-9223372036854775808\", 9007199254740992]");
  free(text);
  json_decref(json);
  case_file_free(&file);
}

static void given_integers_keep_to_their_range_and_reals_need_not(void **state) {
  (void)state;
  const target *t = target_of("x: f32[1], n: i32[1] -> y: f32[] where all in 0..3", does_nothing);
  case_file file = case_of(t, "'tensors': {'x': {'values': [9]}}");
  case_file_free(&file);
  error err;
  assert_false(try_case(t, "'tensors': {'n': {'values': [4]}}", &file, &err));
  assert_string_equal(err.text, "tensors.n.values[0]: 4 is outside the range 0..3");
  case_file_free(&file);
}

static const char FRAMES[] =
    "dy: float[*B, (F-1)*hop+L], hop: 1..8, w: float[L] -> dx: float[*B, L, F]";

static void what_is_left_out_is_worked_out(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"'seed': 0", "(1, 1) hop 1"},
      {"'tensors': {'dx': {'shape': [5, 3, 4]}}", "(5, 3, 4) hop 1"},
      {"'tensors': {'dx': {'shape': [3, 4]}, 'dy': {'shape': [12]}}", "(3, 4) hop 3"},
      {"'scalars': {'hop': 2}, 'tensors': {'w': {'shape': [4]}, 'dy': {'shape': [2, 1002]}}",
       "(2, 4, 500) hop 2"},
  };
  const target *t = target_of(FRAMES, does_nothing);
  for (int i = 0; i < COUNT_OF(rows); i++) {
    case_file file = case_of(t, rows[i][0]);
    const layout *dx = &file.c.tensors[2].layout;
    phrase text = tuple_text(dx->shape, dx->rank, 1);
    APPEND(text.text, " hop %d",
           (int)file.c.bound.values[signature_symbol(&t->sig, "hop")].integer);
    assert_string_equal(text.text, rows[i][1]);
    case_file_free(&file);
  }
  case_file reversed =
      case_of(t, "'tensors': {'w': {'shape': [3], 'strides': [-2], 'dtype': 'torch.float64'}}");
  assert_int_equal(reversed.c.tensors[1].layout.offset, 4 * 8);
  assert_int_equal(reversed.c.tensors[2].type, DTYPE_F64);
  case_file_free(&reversed);
}

static void errors_give_the_place_and_the_cause(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"'seed': }", "line 1, column 25"},
      {"'seed': 1, 'seed': 2", "duplicate"},
      {"'layoutfuzz': 2", "has format 2"},
      {"'tensor': {}", "unknown key 'tensor'; did you mean 'tensors'?"},
      {"'tensors': {'dz': {}}", "tensors: unknown tensor 'dz'"},
      {"'tensors': {'w': {'strdes': [1]}}",
       "tensors.w: unknown key 'strdes'; did you mean 'strides'?"},
      {"'tensors': {'w': [2]}", "tensors.w: expected an object, not a list"},
      {"'tensors': {'w': {'shape': [1.5]}}", "tensors.w.shape[0]: expected an integer"},
      {"'tensors': {'w': {'shape': [-1]}}", "tensors.w.shape[0]: an extent cannot be negative"},
      {"'tensors': {'w': {'shape': [0]}}", "L is 0, outside its range"},
      {"'tensors': {'w': {'shape': [2, 2]}}",
       "tensors.w.shape: (2, 2) has 2 dims, but the signature needs 1"},
      {"'tensors': {'dx': {'shape': [4294967296, 4294967296]}}", "over the limit of 2^24 elements"},
      {"'tensors': {'w': {'shape': [2]}, 'dx': {'shape': [3, 1]}}",
       "'dx' has the shape (3, 1), but"},
      {"'tensors': {'dy': {'shape': [9]}}", "F and L undetermined; add the shape of 'dx'"},
      {"'tensors': {'w': {'shape': [2], 'strides': [1, 1]}}", "tensors.w.strides: there are 2"},
      {"'tensors': {'w': {'shape': [2], 'strides': [9223372036854775807]}}",
       "over the limit of 2^39"},
      {"'tensors': {'w': {'shape': [2], 'strides': [-1], 'offset': 0}}",
       "tensors.w.offset: elements would lie before"},
      {"'tensors': {'w': {'shape': [2], 'byte_strides': [6]}}",
       "the layout is field, which the signature does not allow"},
      {"'tensors': {'w': {'byte_offset': 1}}", "misaligned, which the signature does not allow"},
      {"'tensors': {'dx': {'shape': [2, 2], 'strides': [0, 1]}}", "tensors.dx: 'dx' is written"},
      {"'tensors': {'dx': {'alias': 'dy'}}", "aliased, which the signature does not allow"},
      {"'tensors': {'w': {'dtype': 'i32'}}", "tensors.w.dtype: 'i32' is not allowed"},
      {"'tensors': {'w': {'dtype': 'f64'}, 'dy': {'dtype': 'f32'}}",
       "must be the same as that of 'dy'"},
      {"'tensors': {'w': {'values': [1, 2]}}", "tensors.w.values: expected a flat list of 1"},
      {"'tensors': {'w': {'values': [1e300]}}", "tensors.w.values[0]: 1e+300 is too large for f32"},
      {"'tensors': {'w': {'shape': [2], 'strides': [0], 'values': [1, 2]}}", "the same address"},
      {"'tensors': {'w': {'storage_bytes': 1}}", "the elements need 4"},
      {"'tensors': {'w': {'conj': true}}", "tensors.w: 'w' has no such bit"},
      {"'scalars': {'hop': 9}", "hop is 9, outside its range 1..8"},
      {"'expect': {'kernel': 'wrong'}", "expect.kernel: 'wrong' is no verdict"},
      {"'before': [{'seed': 'x'}]", "before[0]: seed: expected"},
  };
  const target *t = target_of(FRAMES, does_nothing);
  for (int i = 0; i < COUNT_OF(rows); i++) {
    case_file file;
    error err;
    if (try_case(t, rows[i][0], &file, &err)) fail_msg("accepted: %s", rows[i][0]);
    assert_contains(err.text, rows[i][1]);
    case_file_free(&file);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(written_cases_read_back_the_same),
      cmocka_unit_test(special_values_lose_nothing),
      cmocka_unit_test(given_integers_keep_to_their_range_and_reals_need_not),
      cmocka_unit_test(what_is_left_out_is_worked_out),
      cmocka_unit_test(errors_give_the_place_and_the_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
