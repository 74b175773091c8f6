# These take seconds and may need the network, so on a cluster they run where Snakemake does.
SOURCE = JobOf("source")


rule stage_source:
    """Find or download a source's files, and store its rows."""
    input:
        data=SOURCE.data_files,
    output:
        source=f"{STAGES}/source/{{job}}/source.npz",
        record=f"{STAGES}/source/{{job}}/record.json",
    log:
        f"{STAGES}/source/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/source/{{job}}/benchmark.tsv"
    priority: BEFORE_TRAINING
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=SOURCE.mem_mb,
    params:
        posonly=POSONLY,
        job=SOURCE.file,
        title=SOURCE.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"


SIMULATE = JobOf("simulate")


rule stage_simulate:
    """Draw a block of PU data sets, with their folds."""
    input:
        source=SIMULATE.input("source"),
    output:
        datasets=f"{STAGES}/simulate/{{job}}/datasets.npz",
        record=f"{STAGES}/simulate/{{job}}/record.json",
    log:
        f"{STAGES}/simulate/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/simulate/{{job}}/benchmark.tsv"
    priority: BEFORE_TRAINING
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=SIMULATE.mem_mb,
    params:
        posonly=POSONLY,
        job=SIMULATE.file,
        title=SIMULATE.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"
