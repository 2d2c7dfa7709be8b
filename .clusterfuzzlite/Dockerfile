FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends \
    ninja-build libjansson-dev libdlpack-dev libxxhash-dev
COPY . $SRC/layoutfuzz
WORKDIR $SRC/layoutfuzz
COPY .clusterfuzzlite/build.sh $SRC/
