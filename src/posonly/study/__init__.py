"""Studies: their config, their plan of jobs, and what each job does."""
