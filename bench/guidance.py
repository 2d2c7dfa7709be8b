"""How soon each engine reaches the faults of dispatch/kernels.c, which lie on rare paths."""

from statistics import median

from measuring import ROOT, Row, number, spread
from zoo import first_failures, target_names

SOURCE = ROOT / "bench/dispatch/kernels.c"
SECONDS = 3  # for each kernel. A fault that is not found counts as this much.
SEEDS = range(1, 4)
ENGINES = {
    "libFuzzer": ["--engine", "libfuzzer"],
    "AFL++": ["--engine", "afl"],
    "random": ["--engine", "random"],
    "random without sanitizers": ["--engine", "random", "--no-sanitizers"],
}


def seconds_to_faults(options: list[str], seed: int) -> list[float]:
    environment = {"BENCH_SECONDS": str(SECONDS)}
    arguments = [SOURCE, "--time", 1000, "--seed", seed, *options]  # --time must end no turn
    found = first_failures(*arguments, environment=environment)
    return [one.seconds for one in found if one.seconds <= SECONDS]


def dispatch() -> list[Row]:
    kernels = len(target_names([SOURCE]))
    turns = [{name: seconds_to_faults(o, seed) for name, o in ENGINES.items()} for seed in SEEDS]

    def totals(engine: str) -> list[float]:
        return [sum(turn[engine]) + SECONDS * (kernels - len(turn[engine])) for turn in turns]

    return [
        Row(
            f"time to {kernels} faults on rare paths, {engine} over random",
            spread([a / b for a, b in zip(totals(engine), totals("random"), strict=True)]),
            f"{number(median(totals(engine)))} s and {number(median(totals('random')))} s; "
            f"{median(len(turn[engine]) for turn in turns)} and "
            f"{median(len(turn['random']) for turn in turns)} are found",
        )
        for engine in ENGINES
        if engine != "random"
    ]
