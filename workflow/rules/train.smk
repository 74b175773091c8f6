# Only these are submitted to a cluster. All that they ask for comes from the method's entry.
TRAIN = JobOf("train")


rule stage_train:
    """Fit one method to every fold of a block of data sets."""
    input:
        source=TRAIN.input("source"),
        datasets=TRAIN.input("datasets"),
    output:
        counts=f"{STAGES}/train/{{job}}/counts.parquet",
        record=f"{STAGES}/train/{{job}}/record.json",
    log:
        f"{STAGES}/train/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/train/{{job}}/benchmark.tsv"
    priority: TRAIN.priority
    conda:
        TRAIN.environment
    threads: TRAIN.threads
    resources:
        cpus_per_task=TRAIN.threads,  # `threads` is capped by the login node's cores
        mem_mb=TRAIN.mem_mb,
        runtime=TRAIN.minutes,
    params:
        posonly=POSONLY,
        job=TRAIN.file,
        title=TRAIN.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run {params.job:q} --threads {threads}"


TRAIN_BATCH = JobOf("train_batch")


rule stage_train_batch:
    """On a cluster, run several short jobs of stage_train in turn.

    Their results are not declared here, since Snakemake would delete them all if one failed.
    """
    input:
        source=TRAIN_BATCH.input("source"),
        datasets=TRAIN_BATCH.input("datasets"),
    output:
        done=touch(f"{STAGES}/train_batch/{{job}}/done"),
    log:
        f"{STAGES}/train_batch/{{job}}/log.txt",
    benchmark:
        f"{STAGES}/train_batch/{{job}}/benchmark.tsv"
    conda:
        TRAIN_BATCH.environment
    threads: TRAIN_BATCH.threads
    resources:
        cpus_per_task=TRAIN_BATCH.threads,  # `threads` is capped by the login node's cores
        mem_mb=TRAIN_BATCH.mem_mb,
        runtime=TRAIN_BATCH.minutes,
    params:
        posonly=POSONLY,
        job=TRAIN_BATCH.file,
        title=TRAIN_BATCH.title,
    message:
        "{params.title}"
    shell:
        "{params.posonly} run-batch {params.job:q} --threads {threads} 2>&1 | tee {log:q}"
