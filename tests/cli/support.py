"""What the end-to-end tests share."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ZOO = ROOT / "tests" / "zoo"
ENGINES = ["libfuzzer", "afl", "random"]


class Program:
    """Runs layoutfuzz in one folder, and checks its exit status."""

    def __init__(self, folder):
        self.folder = folder
        self.path = Path(os.environ["LAYOUTFUZZ"]).resolve()

    def __call__(self, *args, status=0, env=None):
        done = subprocess.run(
            [self.path, *map(str, args)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
            check=False,
        )
        assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def json(self, command, *args, status=0):
        return json.loads(self(command, "--json", *args, status=status).stdout)

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return name

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def case(self, target, name="case.json", scalars=None, **tensors):
        """Writes a case as a person would. Each tensor is (shape, strides), or its JSON."""
        given = {
            key: dict(zip(["shape", "strides"], value))
            if isinstance(value, (tuple, list))
            else value
            for key, value in tensors.items()
        }
        return self.write(
            name, json.dumps({"target": target, "scalars": scalars or {}, "tensors": given})
        )

    def shell(self, line):
        return subprocess.run(
            ["sh", "-c", line],
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            check=False,
        )


def copier(
    read="from[i * xs[0] + j * xs[1]]",
    write="to[i * ys[0] + j * ys[1]]",
    before="",
    where="",
    name="copy",
):
    """The source of a matrix copy, right unless one of its parts is replaced."""
    return f"""
#include <assert.h>
#include <layoutfuzz.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
static lf_status {name}(lf_call *call) {{
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int64_t M = x->shape[0], N = x->shape[1], *xs = x->strides, *ys = y->strides;
  float *from = (float *)lf_data(x), *to = (float *)lf_data(y);
  {before}
  for (int64_t i = 0; i < M; i++)
    for (int64_t j = 0; j < N; j++) {write} = {read};
  return LF_OK;
}}
LF_TARGET({name}, "x: f32[M, N] -> y: f32[M, N]{" where " + where if where else ""}");
"""
