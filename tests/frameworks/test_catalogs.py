"""A sample of the catalogs that `bench/run examples` runs in full."""

import pytest
from examples import everyday, known_bugs
from examples.expected import KNOWN_BUGS, has_only_true_findings, shows_its_bug

import layoutfuzz

NEED_A_VARIATION = ("stride 9", "a step", "`np.linalg.inv`, complex field", "batch dims")
KNOWN = [call for call in known_bugs.calls() if call.name.endswith(NEED_A_VARIATION)]

pytestmark = pytest.mark.filterwarnings("ignore")


def checked(call):
    return layoutfuzz.check(
        call.function, call.args, call.kwargs, grad=call.grad, raise_exception=False
    )


def test_the_catalogs_are_whole():
    assert len(everyday.calls()) >= 200 and len(known_bugs.calls()) == len(KNOWN_BUGS)


@pytest.mark.parametrize("call", KNOWN, ids=lambda call: call.name)
def test_a_known_bug_is_found_from_an_example_that_gives_nothing_away(call):
    assert shows_its_bug(call.name, checked(call))


@pytest.mark.parametrize("call", everyday.calls()[::12], ids=lambda call: call.name)
def test_an_everyday_call_has_no_false_finding(call):
    assert has_only_true_findings(call.name, checked(call))
