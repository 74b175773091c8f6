# A job's file holds its slice of the config and its code fingerprint. Keys decide what is stale,
# so dates are ignored (`ancient`), except by a stale stage, whose job file is written anew.


def shared(stage):
    def inputs(wildcards):
        job, path = workspace.shared_job(stage, wildcards.name)
        return {"job": ancient(path), "upstream": ancient(list(job.inputs))}

    return inputs


def own(stage, study=None):
    def inputs(wildcards):
        job, path, current = workspace.own_job(study or wildcards.study, stage)
        files = {"job": path, "upstream": list(job.inputs)}
        return {name: ancient(file) if current else file for name, file in files.items()}

    return inputs


def title(stage):
    return lambda wildcards: workspace.shared_job(stage, wildcards.name)[0].title


def training_minutes(wildcards, attempt):
    seconds = workspace.shared_job("train", wildcards.name)[0].seconds
    return attempt * (5 + round(4 * seconds / 60))
