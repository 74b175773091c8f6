# Source, simulate, train, score, test, then tables, figures and report.
#
# A job's folder is named by its key and a version, and the planner picks the version whose code,
# files and inputs are unchanged. So paths decide what runs, and inputs are `ancient`: no date does.
import gc

from snakemake.utils import min_version

from posonly.study.stages.interrupts import quieten_interrupts

min_version("9.27")
quieten_interrupts()

# Snakemake's objects all last, as will those of planning. To search them for garbage only takes time.
gc.freeze()
gc.set_threshold(100_000)


include: "rules/internals.smk"
include: "rules/common.smk"


rule all:
    input:
        target_files("all"),


for target in workspace.targets:

    rule:
        name:
            target
        input:
            target_files(target),


include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"
include: "rules/publish.smk"


onstart:
    current_run.start()
    invocation.lift_rate_limit()
    invocation.stop_between_steps()
    invocation.stop_submitting_on_cancel()


invocation.default_to("all")
invocation.report_to(current_run)
