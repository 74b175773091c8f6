#!/usr/bin/env bash
# Run "$@" beside a one-node Slurm. Call it under `unshare --net --uts --mount`.
set -euo pipefail
for kind in net uts mnt; do
    if [ "$(readlink /proc/self/ns/$kind)" = "$(readlink /proc/$PPID/ns/$kind)" ]; then
        echo "refusing to start Slurm in the caller's $kind namespace" >&2
        exit 1
    fi
done
mount -t tmpfs tmpfs /etc/slurm # hides the host's configuration from here on
hostname localhost
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # Slurm resolves no name without a second address

state=$(mktemp -d)
chmod 755 "$state" # munge wants its socket reachable
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$state"' EXIT
mkdir "$state/controller" "$state/node"
cat >/etc/slurm/slurm.conf <<EOF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$state/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
KillWait=2
NodeName=localhost CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
EOF

mungekey --create --keyfile "$state/munge.key"
munged --foreground --key-file "$state/munge.key" --socket "$state/munge.sock" \
    --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" >"$state/log" 2>&1 &
daemons+=($!)
sleep 1
slurmctld -D >>"$state/log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost >>"$state/log" 2>&1 &
daemons+=($!)
for _ in $(seq 60); do
    if [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ]; then
        code=0
        "$@" || code=$?
        squeue --noheader --states all --format 'submitted: %C %m %l'
        exit "$code"
    fi
    sleep 0.5
done
cat "$state/log" >&2
exit 1
