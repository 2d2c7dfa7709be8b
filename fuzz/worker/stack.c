#include "fuzz/worker/stack.h"

#include "fuzz/worker/emulator.h"
#include "fuzz/worker/libraries.h"

#include <execinfo.h>
#include <stdio.h>
#include <string.h>

/* Compilers name their copies of a function "name.part.0" and the like. */
static void copy_name(char *to, const char *function) {
  snprintf(to, MAX_FUNCTION, "%.*s", (int)strcspn(function, "."), function);
}

/* A library's assertions all abort in one function, which would make them one finding. */
static bool only_reports_failure(const char *function) {
  static const char *const marks[] = {"abort", "assert", "fatal", "panic", "terminate"};
  for (int i = 0; i < COUNT_OF(marks); i++)
    if (strcasestr(function, marks[i])) return true;
  return false;
}

static void name_function(outcome *out, const code_place *place, uintptr_t address) {
  if (!place->function)
    PRINT_TO(out->function, "%s", unnamed_function_at(address).text);
  else if (!out->aborted || !only_reports_failure(place->function))
    copy_name(out->function, place->function);
}

/* Where the path starts in out->libraries, of which `*used` bytes are taken. NONE without room. */
static int store_library(outcome *out, int *used, const char *file) {
  for (int at = 0; at < *used; at += (int)strlen(out->libraries + at) + 1)
    if (strcmp(out->libraries + at, file) == 0) return at;
  const int start = *used;
  const size_t bytes = strlen(file) + 1;
  if (bytes > sizeof out->libraries - (size_t)start) return NONE;
  memcpy(out->libraries + start, file, bytes);
  *used += (int)bytes;
  return start;
}

void stack_record(outcome *out, uintptr_t instruction) {
  void *stack[64];
  const int depth = backtrace(stack, COUNT_OF(stack));
  bool has_source_frame = false;
  int library_bytes = 0;
  for (int i = 0; i < depth && out->frame_count < MAX_FRAMES; i++) {
    /* Every address but the faulting instruction's lies just after its call. */
    const uintptr_t address = (uintptr_t)stack[i] - ((uintptr_t)stack[i] != instruction);
    code_place place;
    const bool in_source = modules_find(address, &place);
    /* The last place is kept for the line of the target that called the library. */
    const bool has_room = has_source_frame || out->frame_count < MAX_FRAMES - 1;
    if (!in_source && !(has_room && libraries_find(address, &place))) continue;
    if (attached_emulator && place.function && attached_emulator->owns_function(place.function))
      continue;
    if (has_source_frame && place.function && strstr(place.function, "lf_call_catching")) continue;
    if (!out->function[0]) name_function(out, &place, address);
    if (in_source && !has_source_frame && place.function)
      copy_name(out->source_function, place.function);
    has_source_frame |= in_source;
    const int library = in_source ? 0 : store_library(out, &library_bytes, place.library);
    if (library == NONE) continue;
    out->frames[out->frame_count].module = place.module;
    out->frames[out->frame_count].library = library;
    out->frames[out->frame_count++].address = place.offset;
  }
}
