"""The Cox half of the default model: its terms, its likelihood, and the fit that joins them."""
