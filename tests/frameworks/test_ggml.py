"""The ggml example and its bugs. They are here because the library needs conda."""

from test_examples import faulty, fuzz, witnesses
from test_real_bugs_in_c import check_reproducers

GGML_FAULTS = {
    *("argsort", "top_k", "leaky_relu"),
    *("sum", "mean", "argmax", "get_rows"),
    *("rope", "pool_2d", "im2col"),
}


def test_ggml_has_its_known_faults_and_its_assertions_are_skipped_cases(lf):
    summary = fuzz(lf, "ggml", "--no-sanitizers", cases=300, finds=True)
    assert len(summary["targets"]) >= 25
    assert GGML_FAULTS <= faulty(summary) <= GGML_FAULTS | {"out_prod"}  # which needs a rare layout
    for operator in "argsort", "top_k", "leaky_relu":
        assert any(found[1:] == ("unit",) for found in witnesses(summary, operator))
    (scale,) = [target for target in summary["targets"] if target["name"] == "scale"]
    assert any("ggml_is_padded_1d" in reason for reason in scale["skipped_because"])


def test_each_reproducer_fails_and_its_control_passes(tmp_path):
    check_reproducers("ggml", tmp_path)
