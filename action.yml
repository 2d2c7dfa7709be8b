name: layoutfuzz
description: Replays a corpus and fuzzes tensor kernels' memory layouts. Fails on a new finding.

inputs:
  sources:
    description: SOURCE files or patterns, one a line. With none, the built-in targets.
    default: ""
  compiler-flags:
    description: Flags for the compiler, one a line.
    default: ""
  targets:
    description: Patterns of the targets to run, one a line. With none, all.
    default: ""
  engines:
    description: Engines to run in turn, such as "libfuzzer afl". With none, the program's default.
    default: ""
  time:
    description: Seconds for each engine.
    default: "60"
  jobs:
    description: Workers. By default, one a core.
    default: ""
  seed:
    description: By default random, and printed.
    default: ""
  strict:
    description: If "true", a warning also fails the step, with status 2.
    default: "false"
  corpus:
    description: The folder of known cases, if not "corpus".
    default: ""
  out:
    description: The output folder.
    default: layoutfuzz-out
  program:
    description: An installed layoutfuzz. By default it is built from this action's checkout.
    default: ""
  cache-key:
    description: Names the cache of the engines' inputs. Empty for no cache.
    default: layoutfuzz
  artifact:
    description: Names the artifact with the findings and the reports. Empty for none.
    default: layoutfuzz

outputs:
  status:
    description: 0 for nothing new, 1 for a new finding, 2 for bad input or, if strict, a warning.
    value: ${{ steps.fuzz.outputs.status }}
  sarif:
    description: The SARIF file of the new findings, if one was written.
    value: ${{ steps.fuzz.outputs.sarif }}

runs:
  using: composite
  steps:
    - if: inputs.cache-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.out }}/inputs
        key: ${{ inputs.cache-key }}-inputs-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.cache-key }}-inputs-
    - id: fuzz
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/run-action"'
      env:
        INPUT_SOURCES: ${{ inputs.sources }}
        INPUT_COMPILER_FLAGS: ${{ inputs.compiler-flags }}
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_ENGINES: ${{ inputs.engines }}
        INPUT_TIME: ${{ inputs.time }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CORPUS: ${{ inputs.corpus }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_PROGRAM: ${{ inputs.program }}
    # Also after a finding, or a red night's work would be lost.
    - if: ${{ !cancelled() && inputs.cache-key != '' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.out }}/inputs
        key: ${{ inputs.cache-key }}-inputs-${{ github.run_id }}-${{ github.run_attempt }}
    - if: ${{ !cancelled() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: |
          ${{ inputs.out }}
          !${{ inputs.out }}/inputs
        if-no-files-found: ignore
