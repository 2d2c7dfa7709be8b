"""What the engines promise: repeatable cases, feedback, exact claims, and going on."""

import signal
import subprocess

import pytest
from support import ENGINES, ZOO, copier


def digest(lf, *args):
    return lf.json("fuzz", "k.c", "--engine", "random", "--cases", 3000, *args)["targets"][0][
        "digest"
    ]


def test_a_seed_gives_the_same_cases_in_any_build(lf):
    lf.write("k.c", copier())
    assert digest(lf, "--seed", 5) == digest(lf, "--seed", 5, "--no-sanitizers")
    assert digest(lf, "--seed", 5) != digest(lf, "--seed", 6)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.slow
def test_only_comparison_feedback_reaches_a_magic_extent_and_stride(lf, engine):
    guided = engine != "random"
    run = lf.json(
        "fuzz", ZOO / "magic.c", "--engine", engine, "--no-opening", "--cases", 15000, "--seed", 1,
        status=int(guided),
    )  # fmt: skip
    assert len({f["target"] for f in run["findings"]}) == (3 if guided else 0)


@pytest.mark.parametrize(
    "path",
    [
        "if (M == N && N == 83 && xs[0] == 1)",
        "if (M % 6 == 0 && N % 128 == 0 && M == 18 && xs[1] == 2)",
        "volatile int path = 0; switch (N) { case 160: path = 1; break; case 176: path = 2; path++;"
        "break; case 208: path = 3; path += 2; break; case 224: path = 7; path *= 3; }"
        "if (path == 5 && M > 1)",
        "if (M > 1 && N > 1 && M * N >= 50000)",
    ],
)
def test_comparisons_are_followed_through_squares_remainders_switches_and_products(lf, path):
    lf.write("k.c", copier(before=f"{path} if (*(volatile float *)from != 0) return LF_OK;"))
    run = lf.json("fuzz", "k.c", "--no-opening", "--cases", 15000, "--seed", 1, status=1)
    assert {finding["verdict"] for finding in run["findings"]} == {"unwritten"}


@pytest.mark.parametrize("engine", [*ENGINES, "exhaustive"])
@pytest.mark.parametrize("death", ["abort()", "exit(3)", "_exit(0)", "raise(SIGKILL)"])
def test_a_run_goes_on_after_the_kernel_dies(lf, engine, death):
    lf.write("k.c", copier(before=f"if (M > 1 && xs[0] < 0) {death};", write="to[i * ys[0] + j]"))
    bounds = ["--max-extent", 3, "--max-stride", 6] if engine == "exhaustive" else []
    run = lf.json(
        "fuzz", "k.c", "--engine", engine, "--cases", 4000, "--seed", 1, *bounds, status=1
    )
    assert run["targets"][0]["cases"] == 4000
    assert ("crash", ["x"]) in [(f["verdict"], f["operands"]) for f in run["findings"]]
    assert ["y"] in [f["operands"] for f in run["findings"]]


@pytest.mark.parametrize(
    "wait",
    [
        "for (;;) {}",
        "sleep(100)",
        "{ sigset_t s; sigfillset(&s); sigprocmask(0, &s, 0); sleep(100); }",
    ],
)
def test_a_hang_is_a_finding(lf, wait):
    lf.write("k.c", copier(before=f"if (N > 1 && xs[1] == 0) {wait};"))
    run = lf.json("fuzz", "k.c", "--cases", 1000, "--timeout", 0.3, "--seed", 1, status=1)
    assert [(f["verdict"], f["traits"]) for f in run["findings"]] == [("hang", ["broadcast"])]
    assert run["targets"][0]["cases"] == 1000


def test_a_slow_start_is_no_hang(lf):
    lf.write("k.c", copier(before="static int warm; if (!warm++) usleep(1200000);"))
    assert lf.json("fuzz", "k.c", "--cases", 500)["targets"][0]["cases"] == 500


def test_exhaustive_states_its_claim_and_shards_split_it(lf):
    lf.write("k.c", copier())
    bounds = [
        "k.c",
        "--engine",
        "exhaustive",
        "--max-extent",
        2,
        "--max-stride",
        3,
        "--max-offset",
        0,
    ]
    whole = lf.json("fuzz", *bounds)["targets"][0]
    assert whole["exhaustive"]["complete"]
    assert whole["exhaustive"]["total"] == whole["cases"] > 200
    assert f"all {whole['cases']} cases" in lf("fuzz", *bounds).stdout
    parts = [lf.json("fuzz", *bounds, "--shard", f"{i}/2", "-j", 2)["targets"][0] for i in range(2)]
    assert all(part["exhaustive"]["complete"] for part in parts)
    assert sum(int(part["digest"], 16) for part in parts) % 2**64 == int(whole["digest"], 16)
    assert "INCOMPLETE: 50 of" in lf("fuzz", *bounds, "--cases", 50).stdout


def test_exhaustive_finds_the_one_bad_layout(lf):
    lf.write(
        "k.c", copier(before="if (M == 3 && N == 1 && ys[0] == -5 && ys[1] == 4) return LF_OK;")
    )
    run = lf.json(
        "fuzz", "k.c", "--engine", "exhaustive", "--max-extent", 3, "--max-stride", 5, status=1
    )
    assert lf.read(run["findings"][0]["case"])["tensors"]["y"]["strides"] == [-5, 4]


def test_a_run_reports_the_traits_that_it_really_tried(lf):
    lf.write(
        "k.c", copier(where="x is dense, y is contiguous, y is not huge|unit, y may be misaligned")
    )
    tried = lf.json("fuzz", "k.c", "--cases", 2000, "--no-sanitizers")["targets"][0]["traits"]
    assert set(tried["x"]) == {"permuted", "offset", "unit", "huge"}
    assert set(tried["y"]) == {"offset", "misaligned"}


def test_a_target_that_skips_everything_is_an_error(lf):
    lf.write("k.c", copier(before="if (M) return LF_SKIP;"))
    assert "no case of target 'copy' ran" in lf("fuzz", "k.c", "--cases", 100, status=2).stderr


def test_an_interrupted_run_ends_with_its_summary(lf):
    with subprocess.Popen(
        [lf.path, "fuzz", "--time", "600", "-t", "lfilter"],
        cwd=lf.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
    ) as run:  # fmt: skip
        assert "seed" in run.stderr.readline()
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 0
