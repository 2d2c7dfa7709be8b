"""The machinery of `bench/run mutation`, on a few mutants."""

import subprocess

import pytest
from support import ROOT


@pytest.fixture
def mutation(lf, monkeypatch):
    """The benchmark's modules can be imported, and the result runs it."""
    monkeypatch.syspath_prepend(ROOT / "bench")

    def run(*args, status=0, program=lf.path):
        done = subprocess.run(
            [ROOT / "bench/run", "mutation", "--layoutfuzz", program, *map(str, args)],
            cwd=lf.folder,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


def mutant_named(original_name, description):
    from mutation.catalog import ORIGINALS
    from mutation.mutants import every_mutant

    (original,) = [o for o in ORIGINALS if o.name == original_name]
    return next(m for m in every_mutant(original) if m.edit.description == description)


def test_a_sample_is_repeatable_and_has_every_operator_and_dtype(mutation):
    from mutation.catalog import ORIGINALS
    from mutation.mutants import sample
    from mutation.operators import OPERATORS

    drawn, again, other = ([m for o in ORIGINALS for m in sample(o, 3, n)] for n in (1, 1, 2))
    assert drawn == again != other
    assert len({m.name for m in drawn}) == 3 * len(ORIGINALS)
    assert {m.edit.operator for m in drawn} == set(OPERATORS)
    assert len({m.original.dtype.name for m in drawn}) == 12
    assert all(m.strided != m.original.paths()[1] for m in drawn)


def test_the_driver_measures_changes_in_roundings(mutation, tmp_path):
    from mutation import changes
    from mutation.sources import write_source

    descriptions = ["through bf16", "x: column stride 1", "x: offset in int32_t"]
    rounded, misread, wrapped = (mutant_named("copy_f32_small", d) for d in descriptions)
    original, mutants = rounded.original, [rounded, misread, wrapped]
    library = changes.build_library(write_source(tmp_path, [original], mutants))
    names = [original.name, *(mutant.name for mutant in mutants)]
    measured = changes.measure(changes.build_driver(tmp_path), library, original, names)

    assert measured[original.name].roundings == 0
    assert not measured[original.name].counts
    assert 2**15 < measured[rounded.name].roundings <= 2**16  # bf16 has 16 bits fewer
    assert measured[rounded.name].is_outright
    assert measured[misread.name].counts
    assert measured[wrapped.name].values == "crash"


def test_a_fault_is_found_and_a_harmless_mutant_is_not_counted(mutation, lf):
    faulty = mutant_named("max_f32_small", "x: column stride 1")
    harmless = mutant_named("copy_f16_small", "through bf16")  # some 8 roundings
    report = mutation("-t", faulty.name, "-t", harmless.name, "--keep", "kept").stdout
    assert "| wrong stride | 1 | 1 | 1 | 100.0% |" in report
    assert "| narrowed value | 1 | 0 | 0 |" in report
    assert "0 of 4 unmutated kernels have a finding" in report
    assert "Missed" not in report
    lf("fuzz", "kept/max_f32.c", "-t", faulty.name, "--cases", 100, "--seed", 1, status=1)


def test_a_missed_mutant_is_listed(mutation):
    far = mutant_named("copy_f32_small", "x: offset in int32_t")
    report = mutation("-t", far.name, "--cases", 1).stdout
    assert f"| {far.name} | copy.h:{far.line} | narrowed index: x: offset in int32_t |" in report
    assert "Found 0 of 1 counted mutants." in report


def test_bad_options_are_refused(mutation):
    assert "no kernel or mutant matches" in mutation("-t", "nothing", status=2).stderr
    assert "is not a program" in mutation(program="absent", status=2).stderr
    failed = mutation("-t", "copy_bool_small", "--", "--no-such-option", status=1)
    assert "status 2 from fuzz" in failed.stderr
