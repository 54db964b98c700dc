import pytest
import torch
import torchaudio
from torch import nn

from uatrlib import Predictor, run_recognition
from uatrlib.errors import InputError


class Tiny(nn.Module):
    def __init__(self, rows, classes):
        super().__init__()
        self.layers = nn.Sequential(nn.BatchNorm1d(rows), nn.Linear(rows, classes))

    def forward(self, x):
        return self.layers(x.mean(-1))


class WithEmbeddings(Tiny):
    def forward(self, x):
        return super().forward(x), x.mean(-1)


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize("network", [Tiny, WithEmbeddings, None])
def test_a_torchaudio_feature_and_an_own_network_learn_and_predict(hums, short, network):
    mel = torchaudio.transforms.MelSpectrogram(2000, 1024, n_mels=16)  # power, far above 65,504
    feature = nn.Sequential(mel, Apply(lambda power: 1e3 * power))
    run = run_recognition(hums, **short, feature=feature, network=network, method="smooth")
    assert run.result["accuracy"] > 0.9 and "your own feature" in run.report()
    assert run.predictor().predict(hums / "high/0.wav")[0] == "high"
    with pytest.raises(InputError, match="feature"):
        Predictor.load(run.folder)


def test_edits_to_a_part_make_a_new_run(hums, short):
    def folder(gain=0.1, perturb="x + helper(x)", network="self.linear(x.mean(-1))", n_fft=256):
        notebook = {"torch": torch, "gain": gain, "__name__": "__main__"}
        source = f"""
def helper(x): return gain * torch.randn_like(x)
def perturb(x): return {perturb}
class Mine(torch.nn.Module):
    def __init__(self, rows, classes):
        super().__init__()
        self.linear = torch.nn.Linear(rows, classes)
    def forward(self, x): return {network}
"""
        exec(source, notebook)
        parts = {"perturb": notebook["perturb"], "network": notebook["Mine"]}
        parts["feature"] = torchaudio.transforms.Spectrogram(n_fft, normalized=True)
        return run_recognition(hums, **short | {"epochs": 1}, method="smooth", **parts).folder

    edits = [{"gain": 0.5}, {"perturb": "x - helper(x)"}, {"n_fft": 128}]
    edits.append({"network": "self.linear(x.amax(-1))"})
    assert folder() == folder()
    assert len({folder(), *(folder(**edit) for edit in edits)}) == 5


def test_a_part_may_close_over_a_variable_that_was_never_set(hums, short):
    def folder(louder):
        if louder:
            gains = torch.tensor([2.0, 3.0])

        def perturb(x):
            return gains.mean() * x if louder else x

        return run_recognition(hums, **short, method="smooth", perturb=perturb).folder

    assert folder(False) == folder(False) != folder(True)


def test_an_own_score_decides_what_is_pruned(hums, short):
    everything_alike = run_recognition(hums, **short, epsilon=1, score=lambda s, e: 0 * s @ s.T)
    assert everything_alike.result["kept"] == 2


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"feature": nn.Identity()}, r"feature returned the shape \[2, 6000\]"),
        ({"feature": Apply(lambda x: x[:, None].log())}, "feature returned NaN"),
        ({"network": lambda rows, classes: Tiny(rows, 5)}, r"network returned the shape \[2, 5\]"),
        ({"network": lambda rows, classes: Tiny(3, classes)}, "network failed on features"),
        ({"network": Tiny(32, 2)}, r"function of \(rows, classes\)"),
        ({"score": lambda s, e: s, "epsilon": 1, "tau": 5}, "score returned the shape"),
        ({"perturb": lambda x: x.log(), "method": "smooth"}, "perturb returned NaN"),
        ({"perturb": lambda x: x.numpy(), "method": "smooth"}, "perturb returned a ndarray"),
        ({"perturb": lambda x: x}, "never calls perturb"),
    ],
)
def test_a_mistake_in_a_part_is_named_before_an_epoch_ends(hums, short, tmp_path, parts, message):
    with pytest.raises(InputError, match=message):
        run_recognition(hums, **short | parts, out=tmp_path / "run")
    assert not (tmp_path / "run/checkpoint.pt").exists()
