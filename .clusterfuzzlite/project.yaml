language: c
base_os_version: ubuntu-24-04
fuzzing_engines:
  - libfuzzer
# Not memory: the harness is not instrumented, and MemorySanitizer needs all code to be.
sanitizers:
  - address
  - undefined
