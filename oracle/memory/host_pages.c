/* Each operand owns a region: a terabyte of inaccessible address space. So an access that misses
 * by any 32-bit amount faults inside the region, and its address names the operand. Where the
 * address space is small or limited, a region is smaller, and a tensor that does not fit is
 * skipped.
 *
 * Only windows of a region are accessible. An ordinary tensor gets one "dense" window, whose size
 * is a power of two. A region has such a window for each size, and they stay open between cases,
 * so an ordinary case needs no system call. A tensor with huge strides gets "sparse" windows: a few
 * pages around each cluster of its elements.
 *
 * Every byte of a window that is no element holds a pattern, and a changed pattern shows a stray
 * write. Under AddressSanitizer those bytes are also poisoned, which shows a stray read. */
#include "oracle/memory/host_pages.h"

#include "oracle/tensor/poison.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define GIB (INT64_C(1) << 30)
#define MOST_REGION_BYTES (1024 * GIB)
#define LEAST_REGION_BYTES (GIB / 128)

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
  int64_t bytes;         /* a power of two */
  char *base;            /* of the current tensors' memory */
  int64_t element_bytes; /* of the current tensors */
  pattern gaps;
  int size_class; /* the current dense window has 2^size_class pages; NONE if they are sparse */
  struct {
    bool open, clean; /* clean: every byte holds `gaps` */
    pattern gaps;
  } classes[SIZE_CLASSES];
  int window_count;
  window windows[MOST_WINDOWS];
} region;

typedef struct {
  guarded_storage interface;
  region regions[MAX_TENSORS];

  /* The pages of closed sparse windows are kept, up to a limit. Huge strides take few values, so
   * the same pages are soon wanted again, and reopening one costs a tenth of faulting it in. */
  struct {
    int count;
    uint8_t hashes[1 << 13]; /* a bit for each page, by a hash of its address */
  } kept;
} host_pages;

static int64_t page; /* its size in bytes */

static region *region_of(const guarded_storage *self, const test_case *c, int index) {
  return &((host_pages *)self)->regions[storage_holder(c, index)];
}

/* NULL if there is no room. */
static char *reserve(char *at, int64_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
  void *start = mmap(at, (size_t)bytes, PROT_NONE, flags, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

/* Leaves room for the regions of the `others`, and for the kernel as much again as all take. */
static void reserve_region(region *r, int others) {
  for (r->bytes = MOST_REGION_BYTES; r->bytes >= LEAST_REGION_BYTES; r->bytes /= 2) {
    const int64_t spare = r->bytes * (2 * others + 1);
    char *start = reserve(NULL, spare + r->bytes);
    if (!start) continue;
    munmap(start, (size_t)spare);
    r->start = start + spare;
    return;
  }
  die("there is too little address space to guard the tensors; raise `ulimit -v`");
}

/* In a whole region the dense windows start at 128 GiB, a little over 3 GiB apart, and the sparse
 * ones at 320 GiB. The largest dense window must end before those. */
static window dense_window(const region *r, int size_class) {
  const int64_t bytes = page << size_class;
  return (window){r->start + r->bytes / 8 + 3 * (r->bytes / 1024 / page * page) * size_class +
                      2 * bytes,
                  bytes};
}
static int64_t most_dense_bytes(const region *r) { return r->bytes / 32; }
static window sparse_part(const region *r) {
  return (window){r->start + r->bytes / 16 * 5, r->bytes / 16 * 11};
}

static void open_window(window w) {
  if (mprotect(w.start, (size_t)w.bytes, PROT_READ | PROT_WRITE) != 0)
    die("cannot open memory for a tensor: %s", strerror(errno));
}

static void keep_pages(host_pages *host, window w) {
  for (const char *at = w.start; at < w.start + w.bytes; at += page) {
    const uint64_t bit = mix64((uintptr_t)at) % (8 * sizeof host->kept.hashes);
    host->kept.count += !(host->kept.hashes[bit / 8] >> bit % 8 & 1);
    host->kept.hashes[bit / 8] |= (uint8_t)(1 << bit % 8);
  }
}

static void close_sparse(host_pages *host, region *r) {
  for (int i = 0; i < r->window_count; i++) keep_pages(host, r->windows[i]);
  if (mprotect(sparse_part(r).start, (size_t)sparse_part(r).bytes, PROT_NONE) != 0)
    die("cannot close a tensor's memory: %s", strerror(errno));
  if (host->kept.count <= MOST_KEPT_PAGES) return;
  memset(&host->kept, 0, sizeof host->kept);
  /* Mapping anew frees the pages and their page tables. Sparse windows in use are spared. */
  for (const region *any = host->regions; any < host->regions + MAX_TENSORS; any++)
    if (any == r || (any->start && any->size_class != NONE))
      must(reserve(sparse_part(any).start, sparse_part(any).bytes));
}

/* A large window that is mostly gaps is seldom wanted again, so its pages are given back. */
static void close_dense(region *r) {
  const window w = r->windows[0];
  const int64_t modest = clamp64(32 * r->element_bytes, ALWAYS_DENSE_BYTES, 1 << 21);
  if (w.bytes <= max64(modest, 8 * r->element_bytes)) return;
  madvise(w.start, (size_t)w.bytes, MADV_DONTNEED);
  r->classes[r->size_class].clean = false;
}

static void open_dense(region *r, int64_t bytes, int64_t alignment, bool at_end) {
  int k = 0;
  while (page << k < bytes) k++;
  const window w = dense_window(r, k);
  if (!r->classes[k].open) open_window(w);
  if (!r->classes[k].clean || memcmp(&r->classes[k].gaps, &r->gaps, sizeof r->gaps) != 0)
    paint_bytes(w.start, w.bytes, &r->gaps, 0);
  r->classes[k].open = true;
  r->classes[k].clean = false;
  r->classes[k].gaps = r->gaps;
  r->size_class = k;
  r->windows[0] = w;
  r->window_count = 1;
  r->base = at_end ? w.start + w.bytes - round_up(bytes, alignment) : w.start;
}

/* Adds a window for each cluster of elements. A cluster spans the innermost dims, up to the first
 * that would leave a hole of several pages, or further if there would be too many windows. */
static bool add_clusters(region *r, const layout *l, int64_t overread) {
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
    r->windows[r->window_count++] =
        (window){r->base + first, round_up(at + span + overread, page) - first};
  }
  return true;
}

static bool open_sparse(region *r, const signature *sig, const test_case *c, int index) {
  r->size_class = NONE;
  r->window_count = 0;
  r->base = sparse_part(r).start;
  for (int i = 0; i < sig->operand_count; i++)
    if (storage_holder(c, i) == index &&
        !add_clusters(r, &c->tensors[i].layout, sig->operands[i].overread))
      return false;
  for (int i = 0; i < r->window_count; i++) {
    open_window(r->windows[i]);
    paint_bytes(r->windows[i].start, r->windows[i].bytes, &r->gaps, 0);
  }
  return true;
}

/* Of a tensor and of those that alias it. */
typedef struct {
  int64_t bytes, asked, alignment, element_bytes, most_dense;
} needs;

static needs needs_of(const signature *sig, const test_case *c, int index) {
  needs n = {.alignment = STORAGE_ALIGNMENT};
  for (int i = 0; i < sig->operand_count; i++) {
    if (storage_holder(c, i) != index) continue;
    n.bytes = max64(n.bytes, readable_end(&sig->operands[i], &c->tensors[i].layout));
    n.alignment = max64(n.alignment, sig->operands[i].alignment);
    n.asked = max64(n.asked, c->tensors[i].storage_bytes);
    n.element_bytes += tensor_bytes(&c->tensors[i]);
  }
  const int64_t always_dense = sig->rules.may_copy_storage ? GIB / 8 : ALWAYS_DENSE_BYTES;
  n.most_dense = min64(max64(always_dense, 64 * n.element_bytes), GIB);
  return n;
}

int64_t host_pages_dense_bytes(const signature *sig, const test_case *c, int index) {
  const needs n = needs_of(sig, c, index);
  return n.bytes > n.most_dense ? NONE : clamp64(n.asked, n.bytes, n.most_dense);
}

static char *open_pages(guarded_storage *self, const signature *sig, const test_case *c, int index,
                        const pattern *gaps, bool at_end) {
  region *r = region_of(self, c, index);
  if (!r->start) reserve_region(r, sig->operand_count - 1 - index);
  const needs n = needs_of(sig, c, index);
  const bool is_dense = n.bytes <= n.most_dense;
  const int64_t room = is_dense ? most_dense_bytes(r) : sparse_part(r).bytes;
  self->why_not = "the elements are too scattered to be mapped";
  if (n.bytes > room) {
    self->why_not = TOO_LITTLE_ADDRESS_SPACE;
    return NULL;
  }
  if (r->size_class == NONE)
    close_sparse((host_pages *)self, r);
  else if (r->window_count)
    close_dense(r);
  r->gaps = *gaps;
  r->element_bytes = n.element_bytes;
  if (!is_dense) return open_sparse(r, sig, c, index) ? r->base : NULL;
  open_dense(r, clamp64(n.asked, n.bytes, min64(n.most_dense, room)), n.alignment, at_end);
  return r->base;
}

/* Sparse windows are not poisoned, because their shadow memory would never be given back. */
static bool is_poisonable(const region *r) { return can_poison() && r->size_class != NONE; }

static void unpoison_elements(const layout *l, const char *base, int64_t overread) {
  const layout sorted = layout_in_memory_order(l);
  for (row_walk row = rows_of(&sorted); row.length; row_next(&row)) {
    if (row.step == l->item)
      unpoison(base + row.at, row.length * l->item + overread);
    else
      unpoison_each(base + row.at, row.length, row.step, l->item + overread);
  }
}

static void poison_gaps(guarded_storage *self, lf_call *call) {
  for (int i = 0; i < call->sig->operand_count; i++) {
    const region *r = region_of(self, call->c, i);
    if (is_poisonable(r)) poison(r->windows->start, r->windows->bytes);
  }
  for (int i = 0; i < call->sig->operand_count; i++) {
    const region *r = region_of(self, call->c, i);
    if (is_poisonable(r))
      unpoison_elements(&call->c->tensors[i].layout, r->base, call->sig->operands[i].overread);
  }
}

static void unpoison_gaps(guarded_storage *self, const lf_call *call) {
  for (int i = 0; i < call->sig->operand_count; i++) {
    const region *r = region_of(self, call->c, i);
    if (is_poisonable(r)) unpoison(r->windows->start, r->windows->bytes);
  }
}

/* Paints over the elements, so that a window which is untouched holds nothing but the pattern. */
static bool find_change(guarded_storage *self, const lf_call *call, stray_writes *found) {
  const test_case *c = call->c;
  for (int i = 0; i < call->sig->operand_count; i++)
    paint(&c->tensors[i].layout, region_of(self, c, i)->base, &region_of(self, c, i)->gaps);
  for (int i = 0; i < call->sig->operand_count; i++) {
    region *r = region_of(self, c, i);
    if (c->tensors[i].alias != NONE) continue;
    for (const window *w = r->windows; w < r->windows + r->window_count; w++)
      if (find_unpainted(w->start, w->bytes, r->base, &r->gaps, i, c->tensors[i].layout.item,
                         found))
        return true;
    if (r->size_class != NONE) r->classes[r->size_class].clean = true;
  }
  return false;
}

static bool locate(const guarded_storage *self, uintptr_t address, int *index, int64_t *position) {
  const region *regions = ((const host_pages *)self)->regions;
  for (int i = 0; i < MAX_TENSORS; i++) {
    if (address - (uintptr_t)regions[i].start >= (uintptr_t)regions[i].bytes) continue;
    *index = i;
    *position = (int64_t)(address - (uintptr_t)regions[i].base);
    return true;
  }
  return false;
}

static void release(guarded_storage *self) {
  const region *regions = ((const host_pages *)self)->regions;
  for (int i = 0; i < MAX_TENSORS; i++)
    if (regions[i].start) munmap(regions[i].start, (size_t)regions[i].bytes);
  storage_enter(NULL, NULL);
  free(self);
}

guarded_storage *host_pages_new(void) {
  host_pages *host = must(calloc(1, sizeof *host));
  host->interface =
      (guarded_storage){open_pages, poison_gaps, unpoison_gaps, find_change, locate, release, NULL};
  page = sysconf(_SC_PAGESIZE);
  return &host->interface;
}
