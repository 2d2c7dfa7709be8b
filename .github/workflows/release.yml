# Builds a release's files, tries them, and keeps them as an artifact. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  files:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init
    timeout-minutes: 30
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          cmake/install-packages python3-venv dpkg-dev file
          cmake/build all
          tests/make-venv build/venv tests/requirements.txt
          PATH="$PWD/build/venv/bin:$PATH" .ci/release-wheel dist
          cpack --config build/CPackConfig.cmake -B build/packages
          cp build/packages/*.deb dist
      - name: Run the main job from each, outside the checkout
        run: |
          apt-get install -y -qq ./dist/*.deb
          python3 -m venv "$RUNNER_TEMP/wheel"
          "$RUNNER_TEMP/wheel/bin/pip" install --quiet dist/*.whl
          cd "$RUNNER_TEMP"
          layoutfuzz fuzz --time 10
          wheel/bin/layoutfuzz fuzz --time 10
      - uses: actions/upload-artifact@v6
        with:
          name: layoutfuzz-release
          path: dist
          if-no-files-found: error
