#!/usr/bin/env bash
# Builds a fuzzer for each built-in target into $OUT. It runs in the repository's root, and CMake
# reads the rest of the contract: $CC, $CFLAGS, $CXX, $CXXFLAGS and $LIB_FUZZING_ENGINE.
set -euo pipefail
: "${OUT:?}" "${WORK:?}" "${CC:?}" "${CXX:?}" "${LIB_FUZZING_ENGINE:?}"

# Afresh, as CMake would keep the last sanitizer's flags. The image that runs the fuzzers has no
# Jansson, so it is linked statically.
build=$WORK/layoutfuzz-build
rm -rf "$build"
cmake -S . -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=None -DLF_ENGINES=OFF -DLF_BUILD_TESTS=OFF \
  -DLF_INSTALL=OFF -DJANSSON_LIBRARY="$("$CC" -print-file-name=libjansson.a)"
cmake --build "$build" --target builtin-fuzzers

for binary in "$build"/fuzzers/builtin-*-fuzzer; do
  name=${binary##*/builtin-}
  cp "$binary" "$OUT/${name%-fuzzer}_fuzzer"
done
