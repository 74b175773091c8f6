# Stages that studies share. An output's name ends in its job's key.


rule stage_source:
    input:
        shared("source"),
    output:
        f"{RESULTS}/stages/source/{{name}}.npz",
    log:
        f"{RESULTS}/stages/source/{{name}}.log",
    params:
        title=title("source"),
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=5,
    message:
        "{params.title}"
    shell:
        "{RUN} {input[0]:q} {log:q}"


rule stage_simulate:
    input:
        shared("simulate"),
    output:
        f"{RESULTS}/stages/simulate/{{name}}.npz",
    log:
        f"{RESULTS}/stages/simulate/{{name}}.log",
    params:
        title=title("simulate"),
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=500,
        runtime=5,
    message:
        "{params.title}"
    shell:
        "{RUN} {input[0]:q} {log:q}"


rule stage_train:
    input:
        shared("train"),
    output:
        f"{RESULTS}/stages/train/{{name}}.parquet",
    log:
        f"{RESULTS}/stages/train/{{name}}.log",
    params:
        title=title("train"),
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=training_minutes,
    message:
        "{params.title}"
    shell:
        "{RUN} {input[0]:q} {log:q}"
