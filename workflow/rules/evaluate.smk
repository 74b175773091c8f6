# From counts to scores, summaries and tests.
SCORE = JobOf("score")


rule stage_score:
    """Apply the metrics to every fold of a study."""
    input:
        counts=SCORE.input("counts"),
    output:
        scores=directory(f"{STAGES}/score/{{job}}/files"),
        record=f"{STAGES}/score/{{job}}/record.json",
    log:
        f"{STAGES}/score/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/score/{{job}}/benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=SCORE.mem_mb,
    params:
        posonly=POSONLY,
        job=SCORE.file,
        title=SCORE.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"


TEST = JobOf("test")


rule stage_test:
    """Summarise each cell, and test the methods against each other."""
    input:
        scores=TEST.input("scores"),
    output:
        summaries=directory(f"{STAGES}/test/{{job}}/files"),
        record=f"{STAGES}/test/{{job}}/record.json",
    log:
        f"{STAGES}/test/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/test/{{job}}/benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=TEST.mem_mb,
    params:
        posonly=POSONLY,
        job=TEST.file,
        title=TEST.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"


PSEUDO_F = JobOf("pseudo_f")


rule stage_pseudo_f:
    """Trace actual F and pseudo F against the training prior."""
    input:
        source=PSEUDO_F.input("source"),
        datasets=PSEUDO_F.input("datasets"),
    output:
        curves=directory(f"{STAGES}/pseudo_f/{{job}}/files"),
        record=f"{STAGES}/pseudo_f/{{job}}/record.json",
    log:
        f"{STAGES}/pseudo_f/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/pseudo_f/{{job}}/benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=PSEUDO_F.mem_mb,
    params:
        posonly=POSONLY,
        job=PSEUDO_F.file,
        title=PSEUDO_F.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"
