# The rules come with the installed posonly, and the settings are in config.yaml.
from posonly import workflow_rules


include: workflow_rules(workspace_version=2)
