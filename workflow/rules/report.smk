# What a person reads. publish.smk declares each table and figure by its name.
TABLES = JobOf("tables")


rule stage_tables:
    """Write a study's LaTeX tables."""
    input:
        summaries=TABLES.input("summaries"),
        sources=TABLES.input("sources"),
    output:
        tables=directory(f"{STAGES}/tables/{{job}}/files"),
        record=f"{STAGES}/tables/{{job}}/record.json",
    log:
        f"{STAGES}/tables/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/tables/{{job}}/benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=TABLES.mem_mb,
    params:
        posonly=POSONLY,
        job=TABLES.file,
        title=TABLES.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"


FIGURES = JobOf("figures")


rule stage_figures:
    """Draw a study's figures."""
    input:
        summaries=FIGURES.input("summaries"),
        sources=FIGURES.input("sources"),
    output:
        figures=directory(f"{STAGES}/figures/{{job}}/files"),
        record=f"{STAGES}/figures/{{job}}/record.json",
    log:
        f"{STAGES}/figures/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/figures/{{job}}/benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=FIGURES.mem_mb,
    params:
        posonly=POSONLY,
        job=FIGURES.file,
        title=FIGURES.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"


REPORT = JobOf("report")


rule stage_report:
    """Write a study's page and its provenance."""
    input:
        summaries=REPORT.input("summaries"),
        sources=REPORT.input("sources"),
        scores=REPORT.input("scores"),
        figures=REPORT.input("figures"),
    output:
        report=directory(f"{STAGES}/report/{{job}}/files"),
        record=f"{STAGES}/report/{{job}}/record.json",
    log:
        f"{STAGES}/report/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/report/{{job}}/benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=REPORT.mem_mb,
    params:
        posonly=POSONLY,
        job=REPORT.file,
        title=REPORT.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"


OVERVIEW = JobOf("overview")


rule stage_overview:
    """Write the page of a collection of studies."""
    input:
        summaries=OVERVIEW.input("summaries"),
        sources=OVERVIEW.input("sources"),
    output:
        report=directory(f"{STAGES}/overview/{{job}}/files"),
        record=f"{STAGES}/overview/{{job}}/record.json",
    log:
        f"{STAGES}/overview/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/overview/{{job}}/benchmark.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=OVERVIEW.mem_mb,
    params:
        posonly=POSONLY,
        job=OVERVIEW.file,
        title=OVERVIEW.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q}"
