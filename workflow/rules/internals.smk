# What Snakemake's documented interface cannot do. Nothing else leans on its internals.
import atexit
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

import snakemake

from posonly.study.stages import interrupts


class SnakemakeInvocation:
    """The `Invocation` of posonly.study.planning.workflow, and what else the rules need to know."""

    def _get(self, path):
        try:
            return attrgetter(path)(workflow)
        except AttributeError:
            raise WorkflowError(
                f"posonly does not work with Snakemake {snakemake.__version__}, which lacks "
                f"`workflow.{path}`. Install Snakemake 9.27, or a later posonly."
            ) from None

    def forced_rules(self):
        return {forced.name for forced in self._get("dag.forcerules")}

    def forced_files(self):
        return {str(forced) for forced in self._get("dag.forcefiles")}

    def force(self, name):
        self._get("dag.forcerules").add(self._get("get_rule")(name))

    def stop_alike(self, name, other):
        for names in (self._get("dag.untilrules"), self._get("dag.omitrules")):
            if name in names:
                names.add(other)

    def submits_jobs(self):
        """A dry run has an executor of its own, but keeps the threads of a remote one."""
        if self._get("execution_settings") is None:
            return False
        if self._get("dryrun"):
            return self._get("execution_settings.use_threads")
        return self._get("non_local_exec")

    def uses_conda(self):
        methods = self._get("deployment_settings.deployment_method")
        return any(method.name == "CONDA" for method in methods)

    def config_files(self):
        """Those that Snakemake has read, as for --configfile."""
        return [Path(file) for file in self._get("configfiles")]

    def replaces_config(self):
        return self._get("config_settings.replace_workflow_config")

    def default_to(self, name):
        """Snakemake ignores `default_target` in an included file. It checks after parsing all."""
        check = self._get("check")

        def check_with_default():
            workflow.default_target = self._get("default_target") or name
            check()

        workflow.check = check_with_default

    def lift_rate_limit(self):
        """With a limit on jobs per second, each finished job leaves a timer that wakes the
        scheduler for the rest of the run. Local jobs need no limit. This only saves time."""
        with suppress(AttributeError):
            if workflow.local_exec:
                workflow.scheduler.job_rate_limiter = None

    def stop_between_steps(self):
        """Let Ctrl-C stop the scheduler only where it holds no lock: as it waits or starts jobs."""
        with suppress(AttributeError):
            scheduler = workflow.scheduler
            news = scheduler._open_jobs  # a semaphore, released when a job ends
            news.acquire = partial(interrupts.wait_unless_interrupted, news.acquire)
            scheduler.run = partial(interrupts.call_unless_interrupted, scheduler.run)
            schedule = scheduler.schedule
            scheduler.schedule = partial(interrupts.with_interrupts_deferred, schedule)

    def stop_submitting_on_cancel(self):
        """Slurm's executor would cancel the submitted jobs, and then submit those in its queue."""
        with suppress(AttributeError):  # as for any other executor
            executor = workflow.scheduler._executor
            submissions, cancel = executor._job_submission_executor, executor.cancel

            def cancel_all():
                submissions.shutdown(cancel_futures=True)
                cancel()

            executor.cancel = cancel_all

    def after_execution(self, function):
        """Unlike `onsuccess`, this also serves a run that finds nothing to do."""

        def call_if_executed():
            if self._get("executor_plugin") is not None and not self._get("dryrun"):
                function()

        if self._get("is_main_process"):
            atexit.register(call_if_executed)


invocation = SnakemakeInvocation()
