#include "oracle/memory/storage.h"

#include "oracle/tensor/poison.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define GIB (INT64_C(1) << 30)
#define REGION_BYTES (1024 * GIB)
#define DENSE_START (128 * GIB) /* a window for each power of two, 3 GiB apart */
#define SPARSE_START (320 * GIB)

enum {
  SIZE_CLASSES = 19,
  MOST_WINDOWS = 2048,
  MOST_KEPT_PAGES = 1024,
  ALWAYS_DENSE_BYTES = 1 << 18
};

typedef struct {
  char *start;
  int64_t bytes;
} window;

typedef struct {
  char *start;           /* NULL until first used */
  char *base;            /* of the current storage */
  int64_t element_bytes; /* of the current storage's tensors */
  pattern gaps;
  int size_class; /* of the current storage, or NONE if it is sparse */
  struct {
    bool open, clean; /* clean: every byte holds `gaps` */
    pattern gaps;
  } classes[SIZE_CLASSES];
  int window_count;
  window windows[MOST_WINDOWS];
} region;

static region regions[MAX_TENSORS];
static int64_t page;

/* The pages of closed sparse windows. Huge strides take few values, so they are soon wanted again,
 * and to fault one in, with its page tables, costs ten times as much as to reopen it. */
static struct {
  int count;
  uint8_t hashes[1 << 13]; /* a bit for each, by a hash of its address */
} kept_pages;

static char *reserve(char *at, int64_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
  void *start = mmap(at, (size_t)bytes, PROT_NONE, flags, -1, 0);
  if (start == MAP_FAILED)
    die("cannot reserve address space for guarded storage (%s); is `ulimit -v` set?",
        strerror(errno));
  return start;
}

static void open_window(window w) {
  if (mprotect(w.start, (size_t)w.bytes, PROT_READ | PROT_WRITE) != 0)
    die("cannot open memory for a tensor: %s", strerror(errno));
}

static void keep_pages(window w) {
  for (const char *at = w.start; at < w.start + w.bytes; at += page) {
    const uint64_t bit = mix64((uintptr_t)at) % (8 * sizeof kept_pages.hashes);
    kept_pages.count += !(kept_pages.hashes[bit / 8] >> bit % 8 & 1);
    kept_pages.hashes[bit / 8] |= (uint8_t)(1 << bit % 8);
  }
}

static void close_sparse(region *r) {
  for (int i = 0; i < r->window_count; i++) keep_pages(r->windows[i]);
  if (mprotect(r->start + SPARSE_START, REGION_BYTES - SPARSE_START, PROT_NONE) != 0)
    die("cannot close a tensor's memory: %s", strerror(errno));
  if (kept_pages.count <= MOST_KEPT_PAGES) return;
  memset(&kept_pages, 0, sizeof kept_pages);
  /* Gives back the pages and the tables that led to them, except where some are in use. */
  for (const region *any = regions; any < regions + MAX_TENSORS; any++)
    if (any == r || (any->start && any->size_class != NONE))
      reserve(any->start + SPARSE_START, REGION_BYTES - SPARSE_START);
}

/* A large window that is mostly gaps is seldom wanted again, so its pages are given back. */
static void close_dense(region *r) {
  const window w = r->windows[0];
  const int64_t modest = clamp64(32 * r->element_bytes, ALWAYS_DENSE_BYTES, 1 << 21);
  if (w.bytes <= max64(modest, 8 * r->element_bytes)) return;
  madvise(w.start, (size_t)w.bytes, MADV_DONTNEED);
  r->classes[r->size_class].clean = false;
}

static void open_dense(region *r, int64_t bytes, bool at_end) {
  int k = 0;
  while (page << k < bytes) k++;
  const window w = {r->start + DENSE_START + 3 * GIB * k, page << k};
  if (!r->classes[k].open) open_window(w);
  if (!r->classes[k].clean || memcmp(&r->classes[k].gaps, &r->gaps, sizeof r->gaps) != 0)
    paint_bytes(w.start, w.bytes, &r->gaps, 0);
  r->classes[k].open = true;
  r->classes[k].clean = false;
  r->classes[k].gaps = r->gaps;
  r->size_class = k;
  r->windows[0] = w;
  r->window_count = 1;
  r->base = at_end ? w.start + w.bytes - round_up(bytes, 64) : w.start;
}

/* Adds a window for each cluster of elements, a cluster being the innermost dims, as many as leave
 * no wide hole or as keep the windows few. */
static bool add_clusters(region *r, const layout *l) {
  if (layout_count(l) == 0) return true;
  int moving[MAX_RANK];
  const int count = layout_moving_dims(l, moving);
  int64_t span = l->item, clusters = 1;
  for (int k = 0; k < count; k++) clusters *= l->shape[moving[k]];
  int inner = 0;
  for (; inner < count; inner++) {
    const int64_t stride = abs64(l->strides[moving[inner]]), extent = l->shape[moving[inner]];
    if (stride > span + 4 * page && clusters <= MOST_WINDOWS / 2) break;
    span += stride * (extent - 1);
    clusters /= extent;
  }
  if (r->window_count + clusters > MOST_WINDOWS || clusters * span > GIB) return false;
  for (int64_t n = 0; n < clusters; n++) {
    int64_t at = layout_start(l), rest = n;
    for (int k = inner; k < count; rest /= l->shape[moving[k++]])
      at += rest % l->shape[moving[k]] * abs64(l->strides[moving[k]]);
    const int64_t first = at / page * page;
    r->windows[r->window_count++] = (window){r->base + first, round_up(at + span, page) - first};
  }
  return true;
}

static bool open_sparse(region *r, const signature *sig, const test_case *c, int index) {
  r->size_class = NONE;
  r->window_count = 0;
  r->base = r->start + SPARSE_START;
  for (int i = 0; i < sig->operand_count; i++)
    if (storage_holder(c, i) == index && !add_clusters(r, &c->tensors[i].layout)) return false;
  for (int i = 0; i < r->window_count; i++) {
    open_window(r->windows[i]);
    paint_bytes(r->windows[i].start, r->windows[i].bytes, &r->gaps, 0);
  }
  return true;
}

bool storage_open(const signature *sig, const test_case *c, int index, const pattern *gaps,
                  bool at_end) {
  region *r = &regions[index];
  if (!r->start) {
    page = sysconf(_SC_PAGESIZE);
    r->start = reserve(NULL, REGION_BYTES);
  } else if (r->size_class == NONE) {
    close_sparse(r);
  } else {
    close_dense(r);
  }
  r->gaps = *gaps;

  int64_t bytes = 0, asked = 0, element_bytes = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    if (storage_holder(c, i) != index) continue;
    bytes = max64(bytes, layout_end(&c->tensors[i].layout));
    asked = max64(asked, c->tensors[i].storage_bytes);
    element_bytes += tensor_bytes(&c->tensors[i]);
  }
  r->element_bytes = element_bytes;
  const int64_t always_dense = sig->rules.may_copy_storage ? GIB / 8 : ALWAYS_DENSE_BYTES;
  const int64_t most_dense = min64(max64(always_dense, 64 * element_bytes), GIB);
  if (bytes > most_dense) return open_sparse(r, sig, c, index);
  open_dense(r, clamp64(asked, bytes, most_dense), at_end);
  return true;
}

char *storage_base(const test_case *c, int index) { return regions[storage_holder(c, index)].base; }

/* Sparse windows are left alone: their shadow memory would never be given back. */
static const window *poisonable(const test_case *c, int index) {
  const region *r = &regions[storage_holder(c, index)];
  return can_poison() && r->size_class != NONE ? r->windows : NULL;
}

static void unpoison_elements(const layout *l, const char *base) {
  const layout sorted = layout_in_memory_order(l);
  for (row_walk row = rows_of(&sorted); row.length; row_next(&row)) {
    if (row.step == l->item)
      unpoison(base + row.at, row.length * l->item);
    else
      unpoison_each(base + row.at, row.length, row.step, l->item);
  }
}

void storage_guard(const signature *sig, const test_case *c) {
  for (int i = 0; i < sig->operand_count; i++) {
    const window *w = poisonable(c, i);
    if (w) poison(w->start, w->bytes);
  }
  for (int i = 0; i < sig->operand_count; i++)
    if (poisonable(c, i)) unpoison_elements(&c->tensors[i].layout, storage_base(c, i));
}

void storage_unguard(const signature *sig, const test_case *c) {
  for (int i = 0; i < sig->operand_count; i++) {
    const window *w = poisonable(c, i);
    if (w) unpoison(w->start, w->bytes);
  }
}

static uint64_t changed_places(const region *r, const window *w, int64_t from, int64_t item) {
  uint64_t places = 0;
  for (int64_t at = from; at < min64(w->bytes, from + 64 * item); at++)
    if ((unsigned char)w->start[at] != r->gaps.bytes[at % MAX_ITEM_BYTES])
      places |= UINT64_C(1) << (at - from) / item;
  return places;
}

bool storage_find_change(const signature *sig, const test_case *c, stray_writes *found) {
  for (int i = 0; i < sig->operand_count; i++)
    paint(&c->tensors[i].layout, storage_base(c, i), &regions[storage_holder(c, i)].gaps);
  for (int i = 0; i < sig->operand_count; i++) {
    region *r = &regions[i];
    if (c->tensors[i].alias != NONE) continue;
    for (const window *w = r->windows; w < r->windows + r->window_count; w++) {
      const int64_t changed = first_unpainted(w->start, w->bytes, &r->gaps);
      if (changed < 0) continue;
      const int64_t item = c->tensors[i].layout.item, from = changed / item * item;
      *found = (stray_writes){i, w->start + from - r->base, changed_places(r, w, from, item)};
      return true;
    }
    if (r->size_class != NONE) r->classes[r->size_class].clean = true;
  }
  return false;
}

bool storage_locate(uintptr_t address, int *index, int64_t *position) {
  for (int i = 0; i < MAX_TENSORS; i++) {
    if (!regions[i].start || address - (uintptr_t)regions[i].start >= REGION_BYTES) continue;
    *index = i;
    *position = (int64_t)(address - (uintptr_t)regions[i].base);
    return true;
  }
  return false;
}
