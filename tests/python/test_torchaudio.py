import torch
import torchaudio
from helpers import findings, run_script


def test_the_lfilter_bug_is_found_in_the_real_torchaudio(tmp_path):
    assert torchaudio.__version__.startswith("0.13.1")
    torch.manual_seed(0)
    a = torch.tensor([[1.0, 0.3, 0.1], [1.0, -0.2, 0.1]])
    arguments = (torch.randn(2, 2, 5), a, torch.randn(2, 3))
    lfilter = torchaudio.functional.lfilter
    found = findings(lfilter, arguments, {"clamp": False}, grad=True, cases=300)
    views = [f for f in found if f.operands == ["grad.0"] and "view size" in f.detail]
    assert [f.verdict for f in views] == ["refused"]
    assert "view size is not compatible" in run_script(views[0].reproducer, tmp_path).stderr
