#include "fuzz/worker/emulator.h"

#include "fuzz/worker/sandbox.h"

#include <stdio.h>

const emulator *attached_emulator;

static void crash(const char *what) { sandbox_crash(CRASH_OTHER, "%s", what); }

const emulator_services *lf_attach_emulator(const emulator *device) {
  static const emulator_services services = {crash, sandbox_skip, sandbox_restart_clock};
  attached_emulator = device;
  c_conventions()->on_cuda = true;
  return &services;
}

bool emulator_name_access(uintptr_t address, bool is_write, char *detail) {
  phrase place = {""};
  if (attached_emulator) attached_emulator->name_memory(address, place.text, sizeof place.text);
  if (*place.text) snprintf(detail, MAX_DETAIL, "a %s %s", is_write ? "write" : "read", place.text);
  return *place.text;
}
