import atexit
import re

from snakemake.utils import min_version

from posonly._utils._errors import InputError
from posonly.study._workspace import Workspace

min_version("9.27")


configfile: "config.yaml"


try:
    workspace = Workspace(config)
    if workflow.is_main_process and workflow.dag_settings:
        workspace.plan(workflow.dag_settings.targets)
except InputError as error:
    raise WorkflowError(str(error)) from None

RESULTS = workspace.results
CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
RUN = workspace.command(CONDA)


wildcard_constraints:
    study="|".join(map(re.escape, workspace.config.studies)),


rule all:
    default_target: True
    input:
        lambda _: workspace.outputs("all"),


for target in [*workspace.config.studies, "pseudo-f"]:

    rule:
        name:
            target
        input:
            lambda _, target=target: workspace.outputs(target),


include: "workflow/rules/common.smk"
include: "workflow/rules/shared.smk"
include: "workflow/rules/study.smk"


onstart:
    workspace.announce_start()
    # With a limit on jobs per second, each finished job leaves a timer that wakes the scheduler
    # for the rest of the run. Local jobs need no limit.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


# Also when there was nothing to do, which `onsuccess` misses.
if workflow.is_main_process and not workflow.dryrun:
    atexit.register(workspace.announce_end)
