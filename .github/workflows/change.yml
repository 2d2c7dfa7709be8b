name: Each change

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: change-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  tests:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init # reaps the processes that the tests kill
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  fuzz:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init
    timeout-minutes: 20
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          engines: libfuzzer afl
          time: 60
