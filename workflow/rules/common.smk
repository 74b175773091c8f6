import sys
from contextlib import contextmanager
from pathlib import Path

from posonly._utils.errors import InputError
from posonly.study.cache.last_run import GivenConfig
from posonly.study.config.problems import with_lines
from posonly.study.planning.diagnosis import read_checked_config
from posonly.study.planning.planner import allowed_mem_mb, allowed_minutes
from posonly.study.planning.workflow import (
    Run,
    Workspace,
    conda_file,
    is_dated_ahead,
    own_environment,
    stage_command,
)


@contextmanager
def plain_errors():
    """Snakemake would bury a message about the config in a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(with_lines(error, GIVEN_CONFIG))


def own_config():
    """The working directory's config.yaml, or else the one beside the Snakefile."""
    for folder in (Path(), Path(workflow.basedir)):
        if (folder / "config.yaml").is_file() and not invocation.replaces_config():
            return folder / "config.yaml"
    return None


GIVEN_CONFIG = GivenConfig.of(own_config(), config, invocation.config_files())
with plain_errors():
    checked_config = read_checked_config(own_config(), config, invocation.config_files())
    workspace = Workspace(checked_config, invocation)

current_run = Run(workspace, GIVEN_CONFIG)
STAGES = str(workspace.stages)
ENVIRONMENT = str(conda_file(Path(workflow.basedir)))
POSONLY = stage_command(invocation.uses_conda())
BEFORE_TRAINING = 10**6  # as a priority


def target_files(target):
    def files(wildcards):
        with plain_errors():
            return workspace.outputs(target)

    return files


class JobOf:
    """Functions of a rule's wildcards, which look up its job."""

    def __init__(self, stage):
        self.stage = stage

    def job(self, wildcards):
        return workspace.job(self.stage, wildcards.job)

    def input(self, role):
        return lambda wildcards: ancient(workspace.inputs(self.job(wildcards), role))

    def data_files(self, wildcards):
        """Those that are present; the job downloads the rest. One dated ahead would fail it."""
        paths = [file.path for file in self.job(wildcards).data_files.values()]
        present = [path for path in paths if path.is_file()]
        return ancient([str(path) for path in present if not is_dated_ahead(path)])

    def file(self, wildcards):
        return str(self.job(wildcards).file)

    def title(self, wildcards):
        return self.job(wildcards).title

    def environment(self, wildcards):
        own = self.job(wildcards).resources.conda
        return own_environment(own) if own else ENVIRONMENT

    def threads(self, wildcards):
        return self.job(wildcards).resources.threads

    def gpus(self, wildcards):
        """With None, the job does not have the resource."""
        return self.job(wildcards).resources.gpus or None

    def priority(self, wildcards):
        """The longest first, so that none is left to run alone at the end."""
        return min(round(self.job(wildcards).resources.seconds), BEFORE_TRAINING - 1)

    def mem_mb(self, wildcards, attempt):
        return allowed_mem_mb(self.job(wildcards), attempt)

    def minutes(self, wildcards, attempt):
        return allowed_minutes(self.job(wildcards), attempt)


def published_job(publication):
    with plain_errors():
        return workspace.published_job(publication)


def published_files(publication):
    """Tables, figures and the report go into `snakemake --report`."""
    outputs = []
    for path, file in zip(publication.paths, publication.files):
        if publication.is_shown(file):
            path = report(
                path,
                category=publication.study,
                subcategory=file.comparison or publication.stage,
                labels={"shows": file.description, "file": Path(path).name},
            )
        outputs.append(path)
    return outputs
