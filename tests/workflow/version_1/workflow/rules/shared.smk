# Stages that studies share. An output's name ends in its job's key.


rule stage_source:
    input:
        unpack(shared("source")),
    output:
        f"{RESULTS}/stages/source/{{name}}.npz",
    log:
        f"{RESULTS}/stages/source/{{name}}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        run=RUN,
        title=title("source"),
    message:
        "{params.title}"
    shell:
        "{params.run} {input.job:q} {log:q}"


rule stage_simulate:
    input:
        unpack(shared("simulate")),
    output:
        f"{RESULTS}/stages/simulate/{{name}}.npz",
    log:
        f"{RESULTS}/stages/simulate/{{name}}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=500,
        runtime=5,
    params:
        run=RUN,
        title=title("simulate"),
    message:
        "{params.title}"
    shell:
        "{params.run} {input.job:q} {log:q}"


rule stage_train:
    input:
        unpack(shared("train")),
    output:
        f"{RESULTS}/stages/train/{{name}}.parquet",
    log:
        f"{RESULTS}/stages/train/{{name}}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=1000,
        runtime=training_minutes,
    params:
        run=RUN,
        title=title("train"),
    message:
        "{params.title}"
    shell:
        "{params.run} {input.job:q} {log:q}"
