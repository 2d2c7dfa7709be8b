#include "cuda/runtime/fibers.h"

#include "cuda/runtime/runtime.h"
#include "oracle/tensor/poison.h"

#include <sys/mman.h>

/* Boost.Context's two functions in assembly. Its header is C++. Older releases give them C linkage,
 * and newer ones these names. */
typedef struct {
  void *context, *data;
} transfer;
#ifdef BOOST_NAMES_ARE_CPP
#define jump_fcontext _ZN5boost7context6detail13jump_fcontextEPvS2_
#define make_fcontext _ZN5boost7context6detail13make_fcontextEPvmPFvNS1_10transfer_tEE
#endif
transfer jump_fcontext(void *to, void *data);
void *make_fcontext(void *top, size_t bytes, void (*start)(transfer));

#pragma GCC visibility push(default)
void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t bytes)
    __attribute__((weak));
void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom, size_t *old_bytes)
    __attribute__((weak));
#pragma GCC visibility pop

enum { STACK_BYTES = 1 << 20, GUARD_BYTES = 1 << 16 };

struct fiber {
  void *context; /* while it does not run; it lies at the deepest place of the stack in use */
  const void *bottom;
  size_t bytes;
  void *fake_stack;
};

static fiber launcher, others[MOST_THREADS], *current = &launcher;
static fiber *idle[MOST_THREADS];
static int made, idle_count;
static bool launcher_is_idle;
static volatile bool is_switching;
static void (*first_work)(void);

fiber *fiber_current(void) { return current; }
fiber *fiber_of_launcher(void) { return &launcher; }
bool fiber_is_switching(void) { return is_switching; }

static void arrive(transfer from) {
  fiber *left = from.data;
  left->context = from.context;
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(current->fake_stack, &left->bottom, &left->bytes);
  is_switching = false;
}

static void start(transfer from) {
  arrive(from);
  first_work();
}

fiber *fiber_take(void (*work)(void)) {
  if (launcher_is_idle) return &launcher;
  if (idle_count) return idle[--idle_count];
  fiber *f = &others[made];
  if (!f->bottom) {
    char *area = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED || mprotect(area + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE))
      give_up("there is no memory for the stacks of a block's threads");
    *f = (fiber){.bottom = area + GUARD_BYTES, .bytes = STACK_BYTES};
  }
  /* The tops differ within a page, or they would all compete for the same lines of the cache. */
  const size_t used = STACK_BYTES - (size_t)(made++ % 32) * 64;
  first_work = work;
  f->fake_stack = NULL;
  f->context = make_fcontext((char *)f->bottom + used, used, start);
  return f;
}

void fiber_switch(fiber *to) {
  fiber *from = current;
  if (to == from) return;
  is_switching = true;
  if (to == &launcher) launcher_is_idle = false;
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&from->fake_stack, to->bottom, to->bytes);
  current = to;
  arrive(jump_fcontext(to->context, from));
}

void fiber_retire(fiber *to) {
  if (current == &launcher)
    launcher_is_idle = true;
  else
    idle[idle_count++] = current;
  fiber_switch(to);
}

static void unpoison_frames(const char *deepest, const char *top) {
  if (deepest < top) unpoison(deepest, top - deepest);
}

void fibers_discard(void) {
  if (current != &launcher && __sanitizer_start_switch_fiber) {
    __sanitizer_start_switch_fiber(NULL, launcher.bottom, launcher.bytes);
    __sanitizer_finish_switch_fiber(launcher.fake_stack, NULL, NULL);
    /* The jump has cleared the fiber's frames, but not the launcher's that it passed over. */
    unpoison_frames(launcher.context, (const char *)launcher.bottom + launcher.bytes);
  }
  for (fiber *f = others; f < others + made; f++)
    unpoison_frames(f == current ? f->bottom : f->context, (const char *)f->bottom + f->bytes);
  current = &launcher;
  made = idle_count = 0;
  launcher_is_idle = false;
}
