from ._environment import conda_file as conda_file
from ._environment import own_environment as own_environment
from ._environment import stage_command as stage_command
from ._run import Run as Run
from ._submissions import allowed_mem_mb as allowed_mem_mb
from ._submissions import allowed_minutes as allowed_minutes
from ._workspace import Workspace as Workspace
