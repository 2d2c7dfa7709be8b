"""The processes of a run: the caller, and the worker that holds the targets."""
