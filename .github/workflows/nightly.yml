name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: Seconds for each engine
        default: "3600"

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init
    timeout-minutes: 300
    permissions:
      actions: read
      contents: read
      security-events: write # for the SARIF
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: fuzz
        uses: ./
        with:
          engines: libfuzzer afl
          time: ${{ inputs.time || '3600' }}
      - if: ${{ !cancelled() && steps.fuzz.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.fuzz.outputs.sarif }}
          category: layoutfuzz
