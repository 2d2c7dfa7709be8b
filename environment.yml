# What layoutfuzz needs, for a machine on which you are not root. conda-forge has no AFL++.
#   conda env create -f environment.yml && conda activate layoutfuzz && fuzz/run
name: layoutfuzz
channels:
  - conda-forge
dependencies:
  - gcc
  - gxx
  - binutils
  - cmake >=4
  - ninja
  - clang
  - clangxx
  - compiler-rt
  - llvm-tools
  - jansson
  - dlpack
  - xxhash
  - cmocka
  - libboost-devel
variables:
  LAYOUTFUZZ_NO_APT: "1"
