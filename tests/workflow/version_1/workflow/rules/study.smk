# A study's own stages. They are brief, so on a cluster they run where Snakemake does.


rule stage_score:
    input:
        unpack(own("score")),
    output:
        f"{RESULTS}/{{study}}/scores.parquet",
    log:
        f"{RESULTS}/{{study}}/.jobs/score.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        run=RUN,
    message:
        "score {wildcards.study}"
    shell:
        "{params.run} {input.job:q} {log:q}"


rule stage_test:
    input:
        unpack(own("test")),
    output:
        f"{RESULTS}/{{study}}/summary.parquet",
        f"{RESULTS}/{{study}}/tests.parquet",
    log:
        f"{RESULTS}/{{study}}/.jobs/test.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        run=RUN,
    message:
        "test {wildcards.study}"
    shell:
        "{params.run} {input.job:q} {log:q}"


rule stage_tables:
    input:
        unpack(own("tables")),
    output:
        f"{RESULTS}/{{study}}/tables.tex",
    log:
        f"{RESULTS}/{{study}}/.jobs/tables.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        run=RUN,
    message:
        "write the tables of {wildcards.study}"
    shell:
        "{params.run} {input.job:q} {log:q}"


rule stage_figures:
    input:
        unpack(own("figures")),
    output:
        f"{RESULTS}/{{study}}/figures.tex",
    log:
        f"{RESULTS}/{{study}}/.jobs/figures.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        run=RUN,
    message:
        "draw the figures of {wildcards.study}"
    shell:
        "{params.run} {input.job:q} {log:q}"


rule stage_report:
    input:
        unpack(own("report")),
    output:
        f"{RESULTS}/{{study}}/report.html",
    log:
        f"{RESULTS}/{{study}}/.jobs/report.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        run=RUN,
    message:
        "write the report of {wildcards.study}"
    shell:
        "{params.run} {input.job:q} {log:q}"


rule stage_pseudo_f:
    input:
        unpack(own("pseudo_f", "pseudo-f")),
    output:
        f"{RESULTS}/pseudo-f/curves.parquet",
    log:
        f"{RESULTS}/pseudo-f/.jobs/pseudo_f.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        run=RUN,
    message:
        "trace actual F and pseudo F"
    shell:
        "{params.run} {input.job:q} {log:q}"
