import math

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import special, stats
from sklearn import metrics

from uatrlib.recognition.evaluation import evaluate
from uatrlib.recognition.network import Recogniser
from uatrlib.recognition.pruning import Pruner, cross_entropy_score
from uatrlib.recognition.regularization import smooth_loss, white_noise
from uatrlib.recognition.training import should_stop, warmup_cosine
from uatrlib.runtime import Precision


def test_pruning_score_is_entropy_plus_divergence():
    s = np.random.default_rng(0).normal(0, 3, (4, 5))
    p = special.softmax(s, 1)
    expected = [[stats.entropy(a) + stats.entropy(a, b) for b in p] for a in p]
    assert np.allclose(cross_entropy_score(torch.tensor(s), None), expected)


def test_pruning_score_is_exact_near_the_thresholds():
    score = cross_entropy_score(torch.tensor([[20.0, 0.0]]), None)
    assert score.item() == pytest.approx(21 * math.exp(-20), rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_one_of_each_close_pair_goes_and_no_class_is_emptied(seed):
    scores = torch.ones(6, 6).fill_diagonal_(0)
    scores[0, 1] = scores[4, 5] = 1e-6  # in one order only; 4 and 5 are alone in their classes
    pruner = Pruner(np.arange(6), np.array([0, 0, 0, 0, 1, 2]), [])
    pruner.prune(np.arange(6), scores, 1e-5, 12, np.random.default_rng(seed))
    (entry,) = pruner.record
    assert {entry["segment"], entry["beside"]} == {0, 1} and entry["epoch"] == 12
    assert pruner.kept.tolist() == [entry["beside"], 2, 3, 4, 5]


def test_equation_1():
    z, z_tilde = np.random.default_rng(0).normal(0, 2, (2, 6, 3))
    p, q, y = special.softmax(z, 1), special.softmax(z_tilde, 1), np.arange(6) % 3
    both_ways = (stats.entropy(p, q, axis=1) + stats.entropy(q, p, axis=1)).mean()
    loss = smooth_loss(*map(torch.tensor, (z, z_tilde, y)), alpha=2)
    assert loss.item() == pytest.approx(metrics.log_loss(y, p) + 2 * both_ways)


def test_the_noisy_sample_never_meets_the_label():
    z, z_tilde = torch.randn(1, 3), torch.randn(1, 3, requires_grad=True)
    losses = [smooth_loss(z, z_tilde, torch.tensor([y]), 2) for y in (0, 1)]
    assert torch.equal(*(torch.autograd.grad(loss, z_tilde)[0] for loss in losses))


def test_noise_is_fresh_white_and_from_5_to_30_db():
    torch.manual_seed(0)
    x = torch.randn(200, 8000)
    noise, again = white_noise(x) - x, white_noise(x) - x
    snr = 10 * (x.square().mean(1) / noise.square().mean(1)).log10()
    assert 4.99 < snr.min() < 6 and 29 < snr.max() < 30.01
    assert abs(np.corrcoef(torch.cat([noise, again])) - np.eye(400)).max() < 0.07
    low, high = torch.fft.rfft(noise[0]).abs().square()[1:].chunk(2)
    assert 0.85 < low.mean() / high.mean() < 1.15


def test_the_backbone_is_resnet18():
    # The published 11,689,512, less the ImageNet head and two of the three input colours.
    expected = 11_689_512 - 513 * 1000 - 2 * 64 * 7 * 7
    assert sum(p.numel() for p in Recogniser(300, 9).resnet.parameters()) == expected


def test_schedule_and_early_stopping():
    assert [warmup_cosine(e, 5, 105) for e in (1, 5, 55, 105)] == pytest.approx([0.2, 1, 0.5, 0])
    rising = list(range(40))
    assert [n for n in range(40) if should_stop(rising[:n], tau=10, patience=10)][0] == 21
    assert not should_stop(rising[::-1], 10, 10) and not should_stop(rising, 10, patience=0)


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    label, predicted = rng.choice(list("abc"), 200, p=[0.6, 0.3, 0.1]), rng.choice(list("abc"), 200)
    table = pd.DataFrame({"file": np.arange(200), "label": label, "predicted": predicted})
    scores = evaluate(table, list("abc"))
    assert scores["accuracy"] == metrics.accuracy_score(label, predicted)
    assert scores["macro_recall"] == pytest.approx(
        metrics.balanced_accuracy_score(label, predicted)
    )
    assert scores["confusion"] == metrics.confusion_matrix(label, predicted).tolist()
    assert scores["majority_accuracy"] == (label == "a").mean()


def test_the_interval_resamples_recordings_not_segments():
    table = pd.DataFrame({"file": [0, 1] * 500, "label": "a", "predicted": ["a", "b"] * 500})
    assert evaluate(table, ["a", "b"])["accuracy_interval"] == [0, 1]


def test_half_precision_scales_a_gradient_that_would_vanish():
    weight, precision = (
        torch.ones(1, 1, requires_grad=True),
        Precision(torch.device("cpu"), torch.half),
    )
    with precision.autocast():
        y = torch.ones(1, 1) @ weight
    precision.step(1e-9 * y.float().sum(), torch.optim.SGD([weight], lr=1e8))
    assert y.dtype == torch.half and weight.item() == pytest.approx(0.9, abs=1e-3)
