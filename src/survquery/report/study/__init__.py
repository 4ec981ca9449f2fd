"""The report of a live study. It holds counts and estimates, and nothing about any one subject."""
