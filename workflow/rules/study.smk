# A study's own stages. They are brief, so on a cluster they run where Snakemake does.


rule stage_score:
    input:
        own("score"),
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
    message:
        "score {wildcards.study}"
    shell:
        "{RUN} {input[0]:q} {log:q}"


rule stage_test:
    input:
        own("test"),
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
    message:
        "test {wildcards.study}"
    shell:
        "{RUN} {input[0]:q} {log:q}"


rule stage_tables:
    input:
        own("tables"),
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
    message:
        "write the tables of {wildcards.study}"
    shell:
        "{RUN} {input[0]:q} {log:q}"


rule stage_figures:
    input:
        own("figures"),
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
    message:
        "draw the figures of {wildcards.study}"
    shell:
        "{RUN} {input[0]:q} {log:q}"


rule stage_report:
    input:
        own("report"),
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
    message:
        "write the report of {wildcards.study}"
    shell:
        "{RUN} {input[0]:q} {log:q}"


rule stage_pseudo_f:
    input:
        own("pseudo_f", "pseudo-f"),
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
    message:
        "trace actual F and pseudo F"
    shell:
        "{RUN} {input[0]:q} {log:q}"
