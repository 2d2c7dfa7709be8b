/* Every verdict, from a kernel broken on purpose, and with no sanitizer to help. */
#include "fuzz/worker/sandbox.h"
#include "fuzz/worker/soundness.h"
#include "oracle/judge/judge.h"
#include "oracle/memory/host_pages.h"
#include "tests/harness.h"

#include <math.h>
#include <string.h>

static enum {
  RIGHT,
  SKIPS,
  REFUSES,
  NEGATES,
  LEAVES_ONE_OUT,
  WRITES_A_GAP,
  SWALLOWS_A_GAP,
  READS_BEFORE,
  WRAPS,
  MODIFIES,
  ABORTS,
  EXITS,
  RECURSES,
  SPINS,
  IS_RANDOM,
  ROUNDS,
  DRIFTS,
  ACCUMULATES,
  WRITES_AND_REFUSES,
  MISNAMES
} fault;

static int recurse(const volatile int *depth) {
  const volatile int deeper = *depth + 1;
  return deeper > 0 ? recurse(&deeper) + deeper : 0;
}

static lf_status copy(lf_call *call) {
  static rng noise;
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  float *from = lf_data(x), *to = lf_data(y);
  const int64_t step = x->strides[0];
  for (int64_t i = fault == LEAVES_ONE_OUT && step != 1; i < x->shape[0]; i++) {
    const float value = from[fault == WRAPS ? (int32_t)(i * step) : i * step];
    to[i * y->strides[0]] = fault == ACCUMULATES ? to[i * y->strides[0]] + value : value;
  }
  if (fault == IS_RANDOM) to[0] = (float)rng_below(&noise, 2);
  if (step == 1) return LF_OK;
  switch (fault) {
  case SKIPS: return LF_SKIP;
  case WRITES_AND_REFUSES: to[1] = 5; /* fall through */
  case REFUSES: return lf_refuse(call, "stride %d", (int)step);
  case NEGATES: to[0] = -to[0]; break;
  case WRITES_A_GAP: to[1] = 0; break;
  case SWALLOWS_A_GAP: to[0] = fmaxf(to[0], from[1] > 9 ? from[1] : -9); break;
  case READS_BEFORE: (void)((volatile float *)from)[-1]; break;
  case MODIFIES: from[0]++; break;
  case ABORTS: abort();
  case EXITS: exit(0);
  case RECURSES: return (lf_status)recurse(&(int){0});
  case SPINS:
    for (volatile bool forever = true; forever;) continue;
    break;
  case ROUNDS: to[0] = nextafterf(to[0], 9); break;
  case DRIFTS: to[0] *= 1.001F; break;
  case MISNAMES: lf_tensor(call, "z"); break;
  default: break;
  }
  return LF_OK;
}

static outcome verdict_in(guarded_storage *memory, const target *t, const char *members) {
  static sandbox_state shared = {.limits.timeout = 0.3};
  sandbox_start(&shared); /* cmocka sets its own handlers before each test */
  case_file file = case_of(t, members);
  judge *j = judge_new_in(t, sandbox_invoke, memory);
  outcome out;
  judge_load(j, &file.c);
  judge_all_passes(j, 0, 0, RIGOUR_FULL, &out);
  judge_free(j);
  case_file_free(&file);
  return out;
}

static outcome verdict_of(const target *t, const char *members) {
  return verdict_in(NULL, t, members);
}

static const char SIGNATURE[] = "x: f32[N] -> y: f32[N]";
static const char GAPPED[] =
    "'tensors': {'x': {'shape': [3], 'strides': [2]}, 'y': {'strides': [2]}}";

static void each_fault_gets_its_verdict(void **state) {
  (void)state;
  static const struct {
    int fault;
    const char *verdict, *detail;
  } rows[] = {
      {RIGHT, "ok", ""},
      {SKIPS, "skipped", "LF_SKIP"},
      {REFUSES, "refused", "stride 2"},
      {NEGATES, "wrong-value", "y[0] is"},
      {LEAVES_ONE_OUT, "unwritten", "y[0] was never written"},
      {WRITES_A_GAP, "stray-write", "a gap of y (storage element 1)"},
      {SWALLOWS_A_GAP, "stray-read", "around the elements of x"},
      {READS_BEFORE, "stray-read", "memory before x (storage element -1)"},
      {MODIFIES, "input-modified", "x[0] changed"},
      {ABORTS, "crash", "SIGABRT"},
      {EXITS, "crash", "exit(0)"},
      {RECURSES, "crash", "SIGSEGV"},
      {SPINS, "hang", "within 0.3 s"},
      {IS_RANDOM, "unstable", ""},
      {ACCUMULATES, "unstable", "read before it is written"},
      {ROUNDS, "ok", ""},
      {DRIFTS, "wrong-value", ""},
      {WRITES_AND_REFUSES, "stray-write", ""},
  };
  for (int i = 0; i < COUNT_OF(rows); i++) {
    fault = (unsigned)rows[i].fault;
    const outcome out = verdict_of(target_of(SIGNATURE, copy), GAPPED);
    assert_string_equal(VERDICT_NAMES[out.verdict], rows[i].verdict);
    assert_contains(out.detail, rows[i].detail);
    assert_false(out.target_bug);
  }
}

/* A second kind of storage. Like a device's, it gives the kernel a copy of the host's pages. */
static struct {
  guarded_storage *host;
  char *on_host[2];
  _Alignas(64) char memory[2][64];
} device;

static char *device_open(guarded_storage *self, const signature *sig, const test_case *c, int index,
                         const pattern *gaps, bool at_end) {
  (void)self;
  return device.on_host[index] = device.host->open(device.host, sig, c, index, gaps, at_end);
}

static void device_upload(guarded_storage *self, lf_call *call) {
  (void)self;
  for (int i = 0; i < 2; i++) {
    call->tensors[i].data = memcpy(device.memory[i], device.on_host[i], sizeof device.memory[i]);
    memset(device.on_host[i], 0xff, sizeof device.memory[i]); /* nobody may use it meanwhile */
  }
}

static void device_download(guarded_storage *self, const lf_call *call) {
  (void)self;
  for (int i = 0; i < 2; i++) {
    assert_ptr_equal(storage_base(call->c, i), device.memory[i]);
    memcpy(device.on_host[i], device.memory[i], sizeof device.memory[i]);
  }
}

static bool device_find_change(guarded_storage *self, const lf_call *call, stray_writes *found) {
  (void)self;
  return device.host->find_change(device.host, call, found);
}

static bool device_locate(const guarded_storage *self, uintptr_t address, int *index,
                          int64_t *position) {
  (void)self;
  const uintptr_t at = address - (uintptr_t)device.memory;
  *index = (int)(at / sizeof device.memory[0]);
  *position = (int64_t)(at % sizeof device.memory[0]);
  return at < sizeof device.memory;
}

static void another_storage_gives_the_same_verdicts(void **state) {
  (void)state;
  static guarded_storage copied = {
      device_open, device_upload, device_download, device_find_change, device_locate, NULL, NULL};
  static const unsigned faults[] = {RIGHT,          NEGATES,  LEAVES_ONE_OUT, WRITES_A_GAP,
                                    SWALLOWS_A_GAP, MODIFIES, ABORTS};
  const target *t = target_of(SIGNATURE, copy);
  device.host = host_pages_new();
  for (int i = 0; i < COUNT_OF(faults); i++) {
    fault = faults[i];
    const outcome on_host = verdict_of(t, GAPPED), on_device = verdict_in(&copied, t, GAPPED);
    assert_int_equal(on_device.verdict == VERDICT_OK, fault == RIGHT);
    assert_int_equal(on_device.verdict, on_host.verdict);
    assert_string_equal(on_device.detail, on_host.detail);
  }
  int index;
  int64_t position;
  assert_true(storage_locate((uintptr_t)&device.memory[1][12], &index, &position));
  assert_true(index == 1 && position == 12);
  device.host->release(device.host);
}

static void two_storages_keep_apart(void **state) {
  (void)state;
  const target *t = target_of(SIGNATURE, copy);
  guarded_storage *own = host_pages_new();
  int index;
  int64_t position;
  fault = READS_BEFORE;
  assert_contains(verdict_in(own, t, GAPPED).detail, "memory before x");
  case_file file = case_of(t, GAPPED);
  const uintptr_t base =
      (uintptr_t)own->open(own, &t->sig, &file.c, 1, output_filler(DTYPE_F32, 0), false);
  assert_contains(verdict_of(t, GAPPED).detail, "memory before x");
  assert_false(storage_locate(base, &index, &position));
  assert_true(own->locate(own, base - 4, &index, &position));
  assert_true(index == 1 && position == -4);
  case_file_free(&file);
  own->release(own);
}

static void huge_strides_are_real(void **state) {
  (void)state;
  static const char huge[] = "'tensors': {'x': {'shape': [3], 'strides': [2147483648]}}";
  fault = RIGHT;
  assert_int_equal(verdict_of(target_of(SIGNATURE, copy), huge).verdict, VERDICT_OK);
  fault = WRAPS;
  const outcome out = verdict_of(target_of(SIGNATURE, copy), huge);
  assert_int_equal(out.verdict, VERDICT_STRAY_READ);
  assert_true(out.position == -(INT64_C(4) << 31));
}

static void a_target_can_loosen_what_counts(void **state) {
  (void)state;
  target *t = target_of(SIGNATURE, copy);
  t->rtol = 0.01;
  t->may_refuse = true;
  fault = DRIFTS;
  assert_int_equal(verdict_of(t, GAPPED).verdict, VERDICT_OK);
  fault = NEGATES;
  assert_int_equal(verdict_of(t, GAPPED).verdict, VERDICT_WRONG_VALUE);
  fault = REFUSES;
  assert_int_equal(verdict_of(t, GAPPED).verdict, VERDICT_SKIPPED);
}

static void an_alias_is_right_if_the_input_was_as_good_as_copied(void **state) {
  (void)state;
  const target *t = target_of("x: f32[N] -> y: f32[N] where y may alias x", copy);
  fault = RIGHT;
  assert_int_equal(
      verdict_of(t, "'tensors': {'x': {'shape': [4], 'offset': 1}, 'y': {'alias': 'x'}}").verdict,
      VERDICT_OK);
  assert_int_equal(
      verdict_of(t, "'tensors': {'x': {'shape': [4]}, 'y': {'alias': 'x', 'offset': 1}}").verdict,
      VERDICT_WRONG_VALUE);
}

static void faults_of_the_target_itself_are_no_findings(void **state) {
  (void)state;
  target *t = target_of(SIGNATURE, copy);
  fault = MISNAMES;
  outcome out = verdict_of(t, GAPPED);
  assert_true(out.target_bug);
  assert_contains(out.detail, "lf_tensor(call, \"z\")");
  fault = RIGHT;
  t->reference = does_nothing;
  out = verdict_of(t, GAPPED);
  assert_true(out.target_bug);
  assert_contains(out.detail, "the reference failed (unwritten)");
}

static void an_outcome_that_was_written_over_becomes_a_crash(void **state) {
  (void)state;
  outcome out;
  outcome_clear(&out);
  outcome_raise(&out, VERDICT_UNWRITTEN, 1, 0, "y[0]");
  outcome_distrust(&out, NULL, NULL, 1);
  assert_int_equal(out.verdict, VERDICT_UNWRITTEN);
  memset(&out, 0x11, sizeof out);
  outcome_distrust(&out, NULL, NULL, 1);
  assert_int_equal(out.verdict, VERDICT_CRASH);
  assert_contains(out.detail, "wild writes");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_fault_gets_its_verdict),
      cmocka_unit_test(another_storage_gives_the_same_verdicts),
      cmocka_unit_test(two_storages_keep_apart),
      cmocka_unit_test(huge_strides_are_real),
      cmocka_unit_test(a_target_can_loosen_what_counts),
      cmocka_unit_test(an_alias_is_right_if_the_input_was_as_good_as_copied),
      cmocka_unit_test(faults_of_the_target_itself_are_no_findings),
      cmocka_unit_test(an_outcome_that_was_written_over_becomes_a_crash),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
