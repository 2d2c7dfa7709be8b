#include "fuzz/campaign/shard.h"

#include "fuzz/report/shards.h"

#include <stdlib.h>

static bool parse_shard(const char *text, shard_choice *chosen, error *err) {
  char *slash, *end = NULL;
  const long index = strtol(text, &slash, 10);
  const long count = slash > text && *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
  if (!end || *end || index < 0 || index >= count || count > MOST_SHARDS)
    return FAIL(err, "--shard needs I/N with I from 0 to N-1, not '%s'", text);
  chosen->index = (int)index;
  chosen->count = (int)count;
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

static bool place_in_array(shard_choice *chosen, error *err) {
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
  chosen->index = (int)((id - first) / step);
  chosen->count = (int)count;
  return true;
}

bool choose_shard(const campaign *w, shard_choice *chosen, error *err) {
  const options *o = w->options;
  *chosen = (shard_choice){.seed = o->seed};
  if (w->program.attached) return true; /* layoutfuzz.check() is a whole test wherever it runs */
  if (!(o->shard ? parse_shard(o->shard, chosen, err) : place_in_array(chosen, err))) return false;
  return !chosen->count || o->seed >= 0 || read_variable("SLURM_ARRAY_JOB_ID", &chosen->seed, err);
}
