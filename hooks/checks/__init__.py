"""Test runners, builds and linters: what a pipe hid of their output, and what changed since their last run."""

FOLDER = "pipes/v1"
