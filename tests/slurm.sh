#!/usr/bin/env bash
# Run the default study and the miniature one through profiles/slurm on a real SLURM, and compare their tables
# with local runs. Needs root, `make install`, and Debian's
#   slurmctld slurmd slurm-client slurmdbd munge mariadb-server iproute2
# The daemons live in private network, mount and process namespaces: they see only loopback, leave /etc as it
# is, and end with this script. Its two GPUs are stand-ins, so jobs ask for one and then run on the CPU.
# `tests/slurm.sh ''` leaves out the default study.
set -euo pipefail
if [[ ${1:-} != --inside ]]; then
    exec unshare --net --mount --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH:/usr/sbin
work=$(mktemp -d)
host=$(hostname -s)
echo "Working in $work"
chmod 755 "$work"
mkdir -p "$work"/{etc,state,spool,db}
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mount --bind "$work/etc" /etc/slurm # a job's inner srun reads only the default folder
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -m 755 /run/munge /run/mysqld
mknod "$work/gpu0" c 1 3
mknod "$work/gpu1" c 1 5

cat >/etc/slurm/slurm.conf <<CONF
ClusterName=loopback
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStorageTRES=gres/gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=12 RealMemory=128000 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
echo "Name=gpu File=$work/gpu[0-1] Flags=nvidia_gpu_env" >/etc/slurm/gres.conf
install -m 600 /dev/stdin /etc/slurm/slurmdbd.conf <<CONF
DbdHost=localhost
DbdAddr=127.0.0.1
SlurmUser=root
LogFile=$work/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
CONF

await() {
    for _ in {1..60}; do
        "$@" >/dev/null 2>&1 && return
        sleep 1
    done
    echo "Gave up waiting for: $*. The logs are in $work." >&2
    exit 1
}
mungekey --create --keyfile "$work/munge.key"
munged --force --key-file "$work/munge.key" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
mariadb-install-db --user=root --datadir="$work/db" >"$work/db.log" 2>&1
mariadbd --user=root --datadir="$work/db" --skip-networking >>"$work/db.log" 2>&1 &
await mariadb-admin ping
slurmdbd
await sacctmgr --immediate add cluster loopback
slurmctld
slurmd
await timeout 5 srun --gpus=1 true

python tests/miniature.py write "$work/miniature-local"
cp -r "$work/miniature-local" "$work/miniature-slurm"
for study in miniature ${2-default}; do
    for place in slurm local; do
        arguments=(results/figures --directory "$work/$study-$place")
        [[ $study == miniature ]] && arguments+=(--configfile "$work/$study-$place/study.yaml")
        if [[ $place == slurm ]]; then
            arguments+=(--profile profiles/slurm --slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 2)
        else
            arguments+=(--cores 8)
        fi
        snakemake "${arguments[@]}" >"$work/$study-$place.log" 2>&1 || { tail -40 "$work/$study-$place.log"; exit 1; }
    done
    python tests/miniature.py same "$work/$study"-{local,slurm}
    echo "The $study study has the same tables on SLURM."
done

# Snakemake writes each job's rule or batch into its submit line.
sacct --allocations --noheader --parsable2 --format=ReqTRES,SubmitLine |
    awk -F '|' 'match($2, /--comment .?rule_[a-z_]+/) {
        rule = substr($2, RSTART, RLENGTH); sub(/.*rule_/, "", rule); sub(/_wildcards.*/, "", rule)
        print rule, ($1 ~ /gres.gpu=1/ ? "gres/gpu=1" : "") }' |
    sort | uniq -c | tee "$work/requests"
grep -q 'run_batch.* gres/gpu=1' "$work/requests"
grep -q 'encode_items.* gres/gpu=1' "$work/requests"
if grep 'gres/gpu' "$work/requests" | grep -v -E 'run_batch|encode_items'; then
    echo "A job that runs no model asked for a GPU." >&2
    exit 1
fi
echo "Only fine-tuning and encoding asked for a GPU."
