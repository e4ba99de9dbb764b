#!/usr/bin/env bash
# Converts a corpus under Slurm, stopping before each time limit and requeueing itself until done:
#   sbatch --ntasks 128 --mem-per-cpu 1G --time 2:00:00 scripts/convert.sbatch \
#     INPUT... --tokenizer PATH --output DIR [options]
# See docs/clusters.md for the TOKENMILL variables.

#SBATCH --job-name=tokenmill
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120

set -euo pipefail

fail() {
  echo "tokenmill: $1" >&2
  exit "$2"
}

[[ -n ${SLURM_JOB_ID:-} ]] || fail "this script runs inside a Slurm job; give it to sbatch" 2

# Slurm runs a copy of this script, so its own path says nothing.
program=${TOKENMILL:-$SLURM_SUBMIT_DIR/build/tokenmill}
[[ -n ${TOKENMILL:-} || -x $program ]] || program=tokenmill
program=$(command -v "$program") ||
  fail "the program is not found; submit from the checkout, or set TOKENMILL to its path" 2

# A rank gets 80% of its share of the grant, in MiB. The rest is for Slurm, MPI and dirty pages.
# With no grant, or --mem=0, the program takes its own default.
cpus=${SLURM_CPUS_PER_TASK:-1}
grant=$((${SLURM_MEM_PER_CPU:-0} * cpus))
if ((${SLURM_MEM_PER_NODE:-0} > 0)); then
  # It reads like "32(x3),16".
  most_on_a_node=$(tr ',' '\n' <<<"$SLURM_TASKS_PER_NODE" | cut -d '(' -f 1 | sort -n | tail -n 1)
  grant=$((SLURM_MEM_PER_NODE / most_on_a_node))
fi
command=("$program" convert)
((grant == 0)) || command+=("--memory-limit=$((grant * 4 / 5))M")

if [[ -z ${TOKENMILL_MPIRUN:-} && $(srun --mpi=list 2>&1) == *pmix* ]]; then
  launcher=(srun --mpi=pmix --kill-on-bad-exit=1 --cpus-per-task="$cpus")
else
  launcher=("${TOKENMILL_MPIRUN:-mpirun}" --bind-to none)
fi
# Open MPI's session files stay off the disk.
export OMPI_MCA_orte_tmpdir_base=${OMPI_MCA_orte_tmpdir_base:-/dev/shm}
export PRTE_MCA_prte_tmpdir_base=${PRTE_MCA_prte_tmpdir_base:-/dev/shm}

# Only the warning of the time limit leads to a requeue: a job that was cancelled stays so.
stop=
trap 'stop=${stop:-requeue}' USR1
trap 'stop=leave' TERM INT

"${launcher[@]}" "${command[@]}" "$@" &
ranks=$!
# SIGUSR1 is the one signal that launchers pass on cleanly. They drop it while they are starting.
while kill -0 $ranks 2>/dev/null; do
  [[ -z $stop ]] || kill -USR1 $ranks 2>/dev/null || true
  sleep 0.5 || true
done
status=0
wait $ranks || status=$?

[[ $status != 0 && -n $stop ]] || exit $status
[[ $stop == requeue ]] || exit 75
((${SLURM_RESTART_COUNT:-0} < ${TOKENMILL_REQUEUES:-100})) ||
  fail "not done after ${SLURM_RESTART_COUNT:-0} requeues; submit it again with a longer --time" 75
echo "tokenmill: the time limit is near, so job $SLURM_JOB_ID is requeued" >&2
scontrol requeue "$SLURM_JOB_ID" || fail "this site does not let jobs requeue; submit it again" 75
exit 75
