"""Makes other examples from one: other shapes, dtypes and values that the function also takes.

nature.py      what an example's values are like
values.py      other values that are like them
making.py      the example on the tensors of a Spec
experiments.py runs those in a fork, to see which the function takes
ties.py        which dims must change together
proposals.py   the variations worth fuzzing, and those that shrink a failure
small.py       a small form of an example of real size
requests.py    answers the core
"""
