executor: slurm
jobs: 100
local-cores: 2 # for the brief stages, which run on the login node
retries: 2 # each with three times the time and twice the memory
scheduler: greedy
rerun-triggers: [mtime]
rerun-incomplete: true
keep-going: true
latency-wait: 30
slurm-status-command: squeue # needs no accounting database
slurm-init-seconds-before-status-checks: 10
# default-resources: {slurm_partition: NAME, slurm_account: NAME}
