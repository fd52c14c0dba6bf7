#!/usr/bin/env bash
# Runs shards under a real Slurm of one node, which it starts and stops. Needs root.
# Usage: slurm.sh BUILD_FOLDER
set -euo pipefail

# Namespaces of its own keep the cluster on loopback, apart from any other, and end it with us.
if [[ ${1:-} != --inside ]]; then
  exec unshare --net --uts --pid --fork --mount-proc --kill-child "$0" --inside "$(realpath "$1")"
fi
gridtest=$2/bin/gridtest
images=("$2"/images/{sm_75,gfx942}/loader-scripted)
work=$(mktemp -d)
cd "$work"
chmod 755 .
daemons=()
finish() {
  local status=$?
  ((status == 0)) || tail -n 20 ./*.log >&2
  ((${#daemons[@]} == 0)) || kill "${daemons[@]}"
  wait
  rm -rf "$work"
}
trap finish EXIT

hostname localhost
ip link set lo up
# Slurm's lookups find no IPv4 address, not even its own, on a host that has only 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mkdir state spool
cat >slurm.conf <<END
ClusterName=gridtest
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=6
PartitionName=all Nodes=localhost Default=YES State=UP
END
export SLURM_CONF=$work/slurm.conf GRIDTEST_DEVICE=sim GRIDTEST_LOCK_DIR=$work/locks

mungekey --create --keyfile munge.key
munged --foreground --key-file munge.key --socket "$work/munge.socket" \
  --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" >munge.log 2>&1 &
daemons+=($!)
timeout 20 sh -c 'until [ -S munge.socket ]; do sleep 0.1; done'
for daemon in slurmctld slurmd; do
  $daemon -D >$daemon.log 2>&1 &
  daemons+=($!)
done
timeout 60 sh -c 'until sinfo --noheader --format %T | grep -qx idle; do sleep 0.5; done'

# expect WHAT ACTUAL EXPECTED
expect() {
  [[ $2 == "$3" ]] && return
  echo "slurm: $1: '$2', but '$3' is expected" >&2
  exit 1
}

# check SHARDS COMMAND...: once with passing tests, and once with a failing one. Each test adds a
# byte to a file of its own when it runs.
check() {
  local shards=$1 script status total
  shift
  for script in pppppppp pppppfpp; do
    rm -rf attempts report.*.xml
    mkdir attempts
    SCRIPT=$script timeout 300 "$@" >job.log 2>&1 || true
    expect "reports" "$(find . -maxdepth 1 -name 'report.*.xml' | wc -l)" "$shards"
    expect "tests that ran once" "$(find attempts -size 1c | wc -l)" 16
    status=0
    "$gridtest" run --merge report.*.xml >merge.log 2>&1 || status=$?
    total="$status $(tail -n 1 merge.log)"
    case $script in
    *f*) expect "the merge" "$total" "1 Total: 14 passed, 2 failed" ;;
    *) expect "the merge" "$total" "0 Total: 16 passed" ;;
    esac
  done
  echo "slurm: $shards shards of ${*:1:3} ran each of 16 tests once"
}

run=("$gridtest" run "${images[@]}" --junit report.xml)
batch=(--wait --output array.log --open-mode append)
check 3 srun --ntasks 3 "${run[@]}"
check 3 sbatch --array 10-14:2 "${batch[@]}" --wrap "${run[*]@Q}"
check 4 sbatch --array 0-1 --ntasks 2 "${batch[@]}" --wrap "srun ${run[*]@Q}"
echo "slurm: passed on $(sinfo --version)"
