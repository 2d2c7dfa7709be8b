/* Turns the settings into a plan: the engine, the seed, the shard and the budget. */
#include "fuzz/campaign/steps.h"

#include "fuzz/report/shards.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const ENGINE_NAMES[ENGINE_COUNT] = {"libfuzzer", "afl", "random", "exhaustive"};

static bool parse_shard(const char *text, fuzz_plan *plan, error *err) {
  char *slash, *end = NULL;
  const long index = strtol(text, &slash, 10);
  const long count = slash > text && *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
  if (!end || *end || index < 0 || index >= count || count > MOST_SHARDS)
    return FAIL(err, "--shard needs I/N with I from 0 to N-1, not '%s'", text);
  plan->is_split = true;
  plan->shard = (int)index;
  plan->shard_count = (int)count;
  return true;
}

/* Leaves the number as it is if the variable is not set. */
static bool read_variable(const char *name, int64_t *number, error *err) {
  const char *text = getenv(name);
  if (!text || !*text) return true;
  char *end;
  *number = strtoll(text, &end, 10);
  return (!*end && *number >= 0 && *number <= UINT32_MAX) ||
         FAIL(err, "%s should be a whole number, not '%.40s'", name, text);
}

static bool place_in_array(fuzz_plan *plan, error *err) {
  int64_t id = NONE, first = 0, last = NONE, step = 1, count = NONE;
  if (!read_variable("SLURM_ARRAY_TASK_ID", &id, err)) return false;
  if (id == NONE) return true;
  if (!read_variable("SLURM_ARRAY_TASK_MIN", &first, err) ||
      !read_variable("SLURM_ARRAY_TASK_MAX", &last, err) ||
      !read_variable("SLURM_ARRAY_TASK_STEP", &step, err) ||
      !read_variable("SLURM_ARRAY_TASK_COUNT", &count, err))
    return false;
  step = max64(step, 1);
  if (count == NONE && last != NONE) count = (last - first) / step + 1;
  /* Slurm gives a step of 1 for a list such as 1,3,5. */
  if (last != NONE && count > 1 && (last - first) / step + 1 != count)
    step = (last - first) % (count - 1) ? 0 : (last - first) / (count - 1);
  if (step < 1 || id < first || (id - first) % step || (id - first) / step >= count ||
      count > MOST_SHARDS)
    return FAIL(err,
                "cannot tell which shard task %lld of this Slurm job array is; use an array with "
                "even steps, such as 0-15 or 10-40:10, or give --shard I/N",
                (long long)id);
  plan->is_split = true;
  plan->shard = (int)((id - first) / step);
  plan->shard_count = (int)count;
  return true;
}

static bool choose_shard_and_seed(const settings *o, fuzz_plan *plan, error *err) {
  int64_t seed = o->seed;
  if (!(o->shard ? parse_shard(o->shard, plan, err) : place_in_array(plan, err)) ||
      (plan->is_split && seed < 0 && !read_variable("SLURM_ARRAY_JOB_ID", &seed, err)))
    return false;
  plan->seed_was_drawn = seed < 0;
  plan->seed = seed < 0 ? unique_number() >> 33 : (uint64_t)seed;
  return true;
}

static bool parse_engine(const char *name, engine *chosen, error *err) {
  name_hint hint = {.typed = name};
  for (*chosen = 0; *chosen < ENGINE_COUNT; ++*chosen) {
    if (strcmp(name, ENGINE_NAMES[*chosen]) == 0) return true;
    hint_consider(&hint, ENGINE_NAMES[*chosen]);
  }
  return FAIL(err, "unknown engine '%s'; %s", name, hint_text(&hint).text);
}

bool choose_build(const settings *o, build_kind *build, error *err) {
  engine chosen = ENGINE_RANDOM;
  if (o->engine && !parse_engine(o->engine, &chosen, err)) return false;
  *build = chosen == ENGINE_AFL         ? BUILD_AFL
           : chosen == ENGINE_LIBFUZZER ? BUILD_LIBFUZZER
           : o->no_sanitizers           ? BUILD_PLAIN
                                        : BUILD_ANY;
  return !is_guided(chosen) || !o->no_sanitizers ||
         FAIL(err, "--no-sanitizers goes with --engine random or exhaustive");
}

bool make_plan(const settings *o, const program *p, fuzz_plan *plan, error *err) {
  *plan = (fuzz_plan){.engine = !p->has_coverage        ? ENGINE_RANDOM
                                : p->build == BUILD_AFL ? ENGINE_AFL
                                                        : ENGINE_LIBFUZZER,
                      .seed = (uint64_t)max64(o->seed, 0),
                      .jobs = (int)o->jobs,
                      .shard_count = 1,
                      .seeds.from_pool = !o->no_corpus,
                      .opening = !o->no_opening,
                      .no_batches = o->no_batches,
                      .cases = o->cases < 0 ? UINT64_MAX : (uint64_t)o->cases,
                      .interrupted = &o->interrupted};
  if (o->may_split && !choose_shard_and_seed(o, plan, err)) return false;
  if (o->engine && !parse_engine(o->engine, &plan->engine, err)) return false;
  if (plan->engine == ENGINE_AFL && !afl_is_installed(err)) return false;
  if (plan->engine != ENGINE_EXHAUSTIVE &&
      (o->max_rank & o->max_extent & o->max_stride & o->max_offset) >= 0)
    return FAIL(err, "the --max options are the bounds of --engine exhaustive");
  const bool ends_by_itself = o->cases >= 0 || plan->engine == ENGINE_EXHAUSTIVE;
  plan->seconds = o->seconds > 0 ? o->seconds : ends_by_itself ? (double)INFINITY : DEFAULT_SECONDS;
  return true;
}
