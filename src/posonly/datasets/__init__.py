"""Sources of labelled data, and the PU problems simulated from them."""
