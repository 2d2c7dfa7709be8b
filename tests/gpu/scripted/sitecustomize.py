"""A scripted device behind torch.cuda, for a machine without a GPU. It has a real one's traps:

- Any question starts the driver, which then fails in a fork. Such a fork is logged.
- An illegal access makes every later use fail.
- It has a generator of its own.

device_kernels.py adds atomics that come in any order, TF32, and a thread for backward passes.
"""

import os
import types

import torch


class Device:
    started_in, is_initialized, is_broken = 0, False, False
    generator = torch.Generator()

    def start_driver(self):
        if not self.started_in:
            self.started_in = os.getpid()
            self.node = open(os.path.join(os.environ["SCRIPTED_DEVICE"], "nvidia-uvm"), "w")
        if self.started_in != os.getpid():
            raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")
        return True

    def use(self, *unused):
        self.is_initialized = self.start_driver()
        if self.is_broken:
            raise RuntimeError("CUDA error: an illegal memory access was encountered\nAdvice.")

    def note_fork(self):
        if self.started_in:
            with open(os.path.join(os.environ["SCRIPTED_DEVICE"], "forks"), "a") as log:
                log.write(f"{os.getpid()} forked after its driver had started\n")


device = torch.cuda.scripted = Device()
os.register_at_fork(before=device.note_fork)
move = torch.Tensor.to


def to(tensor, *args, **kwargs):
    if not args or args[0] != "cuda":
        return move(tensor, *args, **kwargs)
    device.use()
    return tensor.clone()


torch.Tensor.to = to
torch.cuda.is_available = device.start_driver
torch.cuda.is_initialized = lambda: device.is_initialized
torch.cuda.synchronize = device.use
torch.cuda.get_device_properties = lambda *_: device.use() or types.SimpleNamespace(major=8)
torch.cuda.get_rng_state_all = lambda: [device.generator.get_state()]
torch.backends.cuda.matmul.allow_tf32 = True
