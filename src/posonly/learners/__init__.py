"""PU methods built over other classifiers."""
