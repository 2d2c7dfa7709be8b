/* What joins the sandbox to the runtime of an emulated device, which a module brings with it. */
#ifndef FUZZ_WORKER_EMULATOR_H
#define FUZZ_WORKER_EMULATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All but `end_call` may be called from a signal handler. */
typedef struct {
  /* Writes which of the device's threads is running, or "" if none is. */
  void (*name_thread)(char *text, size_t size);
  /* Writes which of the device's own memory lies beside a bad address, or "". */
  void (*name_memory)(uintptr_t address, char *text, size_t size);
  bool (*owns_function)(const char *symbol); /* which a finding's stack then leaves out */
  bool (*can_be_left)(void);                 /* by a jump, at this moment */
  void (*end_call)(void);                    /* after each call, however it ended */
} emulator;

typedef struct {
  void (*crash)(const char *what);  /* does not return */
  void (*skip)(const char *reason); /* does not return */
  void (*note_progress)(void);      /* the call's time starts again */
} emulator_services;

__attribute__((visibility("default"))) const emulator_services *
lf_attach_emulator(const emulator *device);

/* The rest is for the worker. */

extern const emulator *attached_emulator; /* or NULL */

/* If the address lies beside the device's own memory, this says so in `detail`, which has room for
 * MAX_DETAIL bytes. */
bool emulator_name_access(uintptr_t address, bool is_write, char *detail);

#endif
