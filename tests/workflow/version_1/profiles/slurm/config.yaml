executor: slurm
jobs: 100
scheduler: greedy
rerun-triggers: [mtime]
rerun-incomplete: true
keep-going: true
latency-wait: 30
slurm-status-command: squeue # needs no accounting database
slurm-no-account: true
slurm-init-seconds-before-status-checks: 10
# Training jobs take from seconds to minutes, so eight share a submission.
groups: [stage_train=train, stage_simulate=simulate]
group-components: [train=8, simulate=8]
# default-resources: {slurm_partition: NAME, slurm_account: NAME}
