"""What check() should find on the two catalogs."""

from typing import Any

import layoutfuzz

# The everyday calls that have a bug, and the traits that show it. docs/real-bugs.md has a
# reproducer for each.
TRUE_FINDINGS = {
    "F.embedding_bag": {"permuted", "gapped", "broadcast", "overlapping"},
    "nn.PixelShuffle": {"unit"},
    "np.einsum": {"empty"},
    "spatial.distance.cdist": {"empty"},
    "signal.resample": {"field"},
    "fft.irfft": {"field"},
    **{
        f"np.linalg.{name}": {"field"}
        for name in ("lstsq", "eig", "svd", "solve", "cholesky", "eigvalsh", "matrix_rank")
    },
    **{
        f"linalg.{name}": {"field", "swapped"}
        for name in ("cholesky", "svdvals", "solve", "qr", "pinv")
    },
}

# How the name of a known bug's call ends, the trait that shows it, and whether it is a refusal.
KNOWN_BUGS = {
    "`kron`, transposed": ("permuted", True),
    "`masked.median`, stride 0": ("broadcast", False),
    "size-1 dim of stride 9": ("unit", False),
    "size-1 dim of stride 0": ("unit", False),
    "padded rows": ("gapped", False),
    "a step and an odd pitch": ("gapped", True),
    "`narrow_copy` with `out`, transposed": ("permuted", False),
    "their backward, overlapping": ("overlapping", False),
    "also a permuted one": ("overlapping", False),
    "broadcast `bfloat16` source": ("broadcast", False),
    "permuted batch dims": ("permuted", False),
    "`avg_pool3d` with `out`, transposed": ("permuted", False),
    "`linear` with `out`, a step": ("gapped", False),
    "`linear` with `out`, transposed": ("permuted", True),
    "permuted input": ("permuted", False),
    "channels-last `out`": ("permuted", False),
    "a weight with a step": ("gapped", False),
    "permuted indices": ("permuted", True),
    "at an odd offset": ("offset", True),
    "`out`, reversed": ("reversed", False),
    "`np.isnan` with `out`, a step": ("gapped", False),
    "`np.linalg.inv`, complex field": ("field", False),
    "`correlate`, stride 0": ("broadcast", False),
    "`sqrtm`, field": ("field", False),
    "`signal.upfirdn`, field": ("field", False),
    "`fft.fft`, complex field": ("field", True),
    "transposed coefficients": ("permuted", True),
    "`det`, misaligned": ("misaligned", True),
}


def witnesses(report: layoutfuzz.Report) -> list[dict[str, Any]]:
    return [witness for finding in report.findings for witness in finding["witnesses"]]


def has_only_true_findings(name: str, report: layoutfuzz.Report) -> bool:
    known = TRUE_FINDINGS.get(name, set())
    return all(known.intersection(witness["traits"]) for witness in witnesses(report))


def shows_its_bug(name: str, report: layoutfuzz.Report) -> bool:
    ((trait, is_refusal),) = (bug for end, bug in KNOWN_BUGS.items() if name.endswith(end))
    return any(
        trait in witness["traits"] and (witness["verdict"] == "refused") == is_refusal
        for witness in witnesses(report)
    )
