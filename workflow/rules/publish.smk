# Copy each later stage's files to the study's folder, where their names have no keys.
for publication in workspace.publications:

    rule:
        name:
            publication.rule
        input:
            files=lambda _, own=publication: ancient(str(published_job(own).output)),
        output:
            published_files(publication),
        log:
            f"{STAGES}/publish/{publication.study}/{publication.stage}.txt",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            posonly=POSONLY,
            job=lambda _, own=publication: str(published_job(own).file),
            folder=lambda _, own=publication: str(own.folder),
            stage=publication.stage,
        message:
            "publish {params.stage} in {params.folder}"
        shell:
            "{params.posonly} publish {params.job:q} --to {params.folder:q} 2>&1 | tee {log:q}"
