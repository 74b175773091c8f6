cores: all
scheduler: greedy # the default one takes seconds per job on a large study
rerun-triggers: [mtime] # the outputs' paths cover parameters, code and data
rerun-incomplete: true
keep-going: true
