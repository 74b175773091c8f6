from ._setup import init_workspace as init_workspace
from ._setup import upgrade_workspace as upgrade_workspace
