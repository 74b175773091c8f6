"""The built-in metrics, a module each. They are loaded by the paths in definitions.yaml."""
