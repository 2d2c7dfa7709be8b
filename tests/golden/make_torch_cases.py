"""Writes the golden files that come from PyTorch and torchaudio. Gradients come from autograd."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping

import numpy as np
import torch
import torchaudio
from torch.nn import functional

import golden_file
from golden_file import Array, Case, case, draw

FLOATS = ("float64", "float32")


def leaves(inputs: Mapping[str, Array], *names: str) -> list[torch.Tensor]:
    return [torch.tensor(inputs[name], requires_grad=True) for name in names]


def arrays(**tensors: torch.Tensor) -> dict[str, Array]:
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


def draw_filter(
    rng: random.Random, shape: tuple[int, ...], taps: int, dtype: str
) -> dict[str, Array]:
    a = draw(rng, (shape[-2], taps), dtype)
    a[:, 0] = np.copysign(np.abs(a).sum(axis=1) + 0.25, a[:, 0])
    return {"x": draw(rng, shape, dtype), "a": a, "b": draw(rng, a.shape, dtype) * 2}


def lfilter_cases(rng: random.Random) -> Iterator[Case]:
    forward = [((1, 1), 1), ((2, 7), 3), ((2, 3, 5), 2), ((2, 1, 2, 3), 5), ((0, 2, 3), 2)]
    for (shape, taps), dtype, clamp in itertools.product(forward, FLOATS, (0, 1)):
        inputs = draw_filter(rng, shape, taps, dtype)
        y = torchaudio.functional.lfilter(*leaves(inputs, "x", "a", "b"), clamp=bool(clamp))
        yield case("lfilter", {"clamp": clamp}, inputs, arrays(y=y))

    backward = [((2, 2, 1), 1), ((1, 1, 12), 4), ((2, 3, 5), 3), ((3, 2, 2), 4)]
    for (shape, taps), dtype in itertools.product(backward, FLOATS):
        inputs = draw_filter(rng, shape, taps, dtype) | {"dy": draw(rng, shape, dtype)}
        x, a, b = leaves(inputs, "x", "a", "b")
        y = torchaudio.functional.lfilter(x, a, b, clamp=False)
        dx, da, db = torch.autograd.grad(y, (x, a, b), torch.tensor(inputs["dy"]))
        yield case("lfilter_backward", {}, inputs, arrays(dx=dx, da=da, db=db))


def batchnorm_cases(rng: random.Random) -> Iterator[Case]:
    shapes = [(4, 3), (2, 2, 3), (1, 2, 3, 1), (2, 3, 2, 2), (2, 2, 1, 3, 2), (1, 2, 2, 1, 1, 2)]
    shapes += [(0, 2, 3), (2, 2, 0, 1)]
    for shape, dtype, training in itertools.product(shapes, FLOATS, (0, 1)):
        inputs = {"x": draw(rng, shape, dtype)}
        for name in ("weight", "bias", "running_mean", "running_var"):
            inputs[name] = draw(rng, shape[1:2], dtype)
        inputs["running_var"] = np.abs(inputs["running_var"]) + 0.25
        x, weight, bias = leaves(inputs, "x", "weight", "bias")
        mean, var = torch.tensor(inputs["running_mean"]), torch.tensor(inputs["running_var"])
        y = functional.batch_norm(x, mean, var, weight, bias, bool(training), 0.1, 1e-5)
        scalars = {"training": training}
        yield case("batchnorm", scalars, inputs, arrays(y=y, running_mean=mean, running_var=var))

        del inputs["bias"]
        inputs["dy"] = draw(rng, shape, dtype)
        dx, dweight, dbias = torch.autograd.grad(y, (x, weight, bias), torch.tensor(inputs["dy"]))
        outputs = arrays(dx=dx, dweight=dweight, dbias=dbias)
        yield case("batchnorm_backward", scalars, inputs, outputs)


def categorical_cases(rng: random.Random) -> Iterator[Case]:
    """PyTorch's sampler takes no uniform numbers, so this searches the running sums instead."""
    shapes: list[tuple[tuple[int, ...], tuple[int, ...], int]] = [  # samples, batch, categories
        ((), (), 1),
        ((24,), (), 6),
        ((), (3, 2), 4),
        ((2, 3), (2,), 5),
        ((4,), (1, 2, 1, 3, 1), 2),
        ((2, 1, 1, 2), (2, 1, 1, 2), 3),
        ((2,), (0,), 3),
    ]
    for (samples, batch, categories), dtype in itertools.product(shapes, FLOATS):
        # Coarse values, so that a threshold often equals a running sum.
        weights = [rng.choice([0, 0, 1, 2]) / 4 for _ in range(math.prod(batch) * categories)]
        probs = np.array(weights, dtype).reshape(*batch, categories)
        probs[..., -1] += probs.sum(axis=-1) == 0
        fractions = [rng.randrange(4) / 4 for _ in range(math.prod(samples + batch))]
        u = np.array(fractions, dtype).reshape(samples + batch)

        running = torch.tensor(probs).cumsum(-1).expand(*u.shape, categories).contiguous()
        threshold = torch.tensor(u).unsqueeze(-1) * running[..., -1:]
        index = torch.searchsorted(running, threshold, right=True).squeeze(-1)
        yield case("categorical_sample", {}, {"probs": probs, "u": u}, arrays(index=index))


def logits_loss_cases(rng: random.Random) -> Iterator[Case]:
    sizes = [(1, 1, 1, 2, 1), (2, 3, 4, 5, 2), (1, 7, 2, 3, 3), (2, 2, 3, 4, 3), (0, 2, 2, 2, 2)]
    for size, dtype, masked, mean in itertools.product(sizes, FLOATS, (0, 1), (0, 1)):
        batch, length, hidden, words, shards = size
        labels = np.array([rng.randrange(words) for _ in range(batch * length)], "int64")
        inputs = {
            "x": draw(rng, (batch, length, hidden), dtype),
            "weight": draw(rng, (words, hidden), dtype),
            "labels": labels.reshape(batch, length),
            "mask": draw(rng, (batch, length), "bool"),
        }
        x, weight = leaves(inputs, "x", "weight")
        wanted = torch.tensor(labels)
        if masked:
            wanted[~torch.tensor(inputs["mask"]).flatten()] = -100  # cross_entropy ignores these
        pieces = zip(x.flatten(0, 1).tensor_split(shards), wanted.tensor_split(shards))
        losses = torch.stack(
            [functional.cross_entropy(xs @ weight.T, ys, reduction="sum") for xs, ys in pieces]
        )
        loss = losses.mean() if mean else losses.sum()
        dx, dweight = torch.autograd.grad(loss, (x, weight))
        scalars = {"masked": masked, "shards": shards, "mean": mean}
        yield case("logits_loss", scalars, inputs, arrays(loss=loss, dx=dx, dweight=dweight))


def spaced_overlap_add_cases(rng: random.Random) -> Iterator[Case]:
    """Hops longer than a frame, which Paddle rejects and `fold` does not."""
    for batch, length, frames, hop in [(2, 2, 3, 3), (3, 1, 2, 8)]:
        samples = (frames - 1) * hop + length
        inputs = {"x": draw(rng, (batch, length, frames), "float64")}
        (x,) = leaves(inputs, "x")
        y = functional.fold(x, (1, samples), (1, length), stride=(1, hop)).reshape(batch, samples)
        dy = torch.tensor(draw(rng, (batch, samples), "float64"))
        (dx,) = torch.autograd.grad(y, x, dy)
        scalars = {"hop": hop}
        yield case("overlap_add", scalars, arrays(x=x), arrays(y=y))
        yield case("overlap_add_backward", scalars, arrays(dy=dy), arrays(dx=dx))
        x, dx = x.permute(2, 1, 0), dx.permute(2, 1, 0)
        yield case("overlap_add_axis0", scalars, arrays(x=x), arrays(y=y.T))
        yield case("overlap_add_axis0_backward", scalars, arrays(dy=dy.T), arrays(dx=dx))


def main() -> None:
    made_with = f"torch {torch.__version__}"
    with_audio = f"torchaudio {torchaudio.__version__}, {made_with}"
    golden_file.write("lfilter", with_audio, list(lfilter_cases(random.Random(1))))
    for name, make_cases in [
        ("batchnorm", batchnorm_cases),
        ("categorical", categorical_cases),
        ("logits_loss", logits_loss_cases),
        ("overlap_add_spaced", spaced_overlap_add_cases),
    ]:
        golden_file.write(name, made_with, list(make_cases(random.Random(1))))


if __name__ == "__main__":
    main()
