from ._init import init_workspace as init_workspace
