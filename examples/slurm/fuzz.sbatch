#!/usr/bin/env bash
#SBATCH --job-name=layoutfuzz
#SBATCH --array=0-15
#SBATCH --cpus-per-task=4
#SBATCH --time=01:10:00
#SBATCH --signal=B:TERM@60
#SBATCH --output=layoutfuzz-%A-%a.log
#
# One run, split over a job array. Arguments go to `layoutfuzz fuzz`; each task takes its shard, and
# the seed that all share, from Slurm's environment. In a folder that every node sees:
#
#   job=$(sbatch --parsable fuzz.sbatch my_kernel.c --time 3600)
#   sbatch --dependency="afterany:$job" \
#     --wrap "layoutfuzz report layoutfuzz-out/shard-* --html report.html"
#
# A task fails if it has a new finding. Set LAYOUTFUZZ if the program is not on the PATH.
set -euo pipefail

# exec, so that Slurm's signal reaches the program, which then ends with its summary.
exec "${LAYOUTFUZZ:-layoutfuzz}" fuzz -j "${SLURM_CPUS_PER_TASK:-1}" \
  --out "layoutfuzz-out/shard-${SLURM_ARRAY_TASK_ID:?submit this with sbatch}" "$@"
