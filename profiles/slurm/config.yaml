# snakemake --profile profiles/slurm --config shards=8
# Needs the `slurm` extra. Add your site's slurm_account and slurm_partition under default-resources.
executor: slurm
jobs: 50
latency-wait: 60
# Works on clusters without accounting, where sacct would never answer.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
