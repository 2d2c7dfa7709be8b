"""Records the calls that a program makes to some packages. docs/harvest.md is the manual.

This package runs inside the recorded program, whose Python need not have layoutfuzz. So it imports
nothing from around it, and startup/sitecustomize.py loads it under a name of its own.

command.py  the command `harvest`, and the steps that it shares with the pytest plugin
orders.py   what to record, as it is passed to each process
recorder.py watches each public function of each module that is imported
hooks.py    sees a function's calls without replacing it
public.py   which functions are public, and by what name
calls.py    what sets a call apart, and its pickle
store.py    the folder, and the choice of the calls that it keeps
census.py   lists all public functions, to tell which were not reached
doctests.py runs the examples in their docstrings
"""
