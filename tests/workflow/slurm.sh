#!/usr/bin/env bash
# Starts or stops a one-node SLURM from Debian's packages on loopback. Needs root.
#   slurm.sh start|stop STATE_FOLDER
set -euo pipefail
state=$2
# At its default path, because Snakemake's plugin drops SLURM_CONF.
conf=/etc/slurm/slurm.conf
mark="# Written by slicewise's tests."

if [ -e "$conf" ] && ! grep -qxF "$mark" "$conf"; then
  echo "$conf belongs to a real cluster; not touching it." >&2
  exit 1
fi

if [ "$1" = stop ]; then
  for daemon in slurmd slurmctld munged; do
    if [ -s "$state/$daemon.pid" ]; then kill "$(cat "$state/$daemon.pid")" || true; fi
  done
  rm -f "$conf"
  exit
fi

if ! command -v slurmctld >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge >/dev/null
fi
mkdir -p "$state/controller" "$state/node" /etc/slurm
head -c 128 /dev/urandom > "$state/munge.key"
chmod 600 "$state/munge.key"
cat > "$conf" <<CONF
$mark
ClusterName=slicewise
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munged.pid" --log-file "$state/munged.log" --seed-file "$state/munged.seed"
slurmctld
slurmd
for _ in $(seq 60); do
  if sinfo --noheader --format=%t | grep -qx idle; then exit; fi
  sleep 0.5
done
echo "The node did not come up; see the logs in $state." >&2
exit 1
