import math

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import special, stats
from sklearn import metrics

from uatrlib.recognition.batches import NoiseBank
from uatrlib.recognition.evaluation import evaluate
from uatrlib.recognition.network import Recogniser
from uatrlib.recognition.pruning import Pruner, pairwise_cross_entropy
from uatrlib.recognition.regularization import smooth_loss, white_noise
from uatrlib.recognition.training import should_stop, warmup_cosine
from uatrlib.recognition.wrappers import CropVoting


def test_pruning_score_is_entropy_plus_divergence():
    s = np.random.default_rng(0).normal(0, 3, (4, 5))
    p = special.softmax(s, 1)
    expected = [[stats.entropy(a) + stats.entropy(a, b) for b in p] for a in p]
    assert np.allclose(pairwise_cross_entropy(torch.tensor(s)), expected)


def test_pruning_score_is_exact_near_the_thresholds():
    score = pairwise_cross_entropy(torch.tensor([[20.0, 0.0]]))
    assert score.item() == pytest.approx(21 * math.exp(-20), rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_one_of_each_close_pair_goes_and_no_class_is_emptied(seed):
    scores = torch.ones(6, 6).fill_diagonal_(0)
    scores[0, 1] = scores[4, 5] = 1e-6  # in one order only; 4 and 5 are alone in their classes
    pruner = Pruner(6, tau=1, labels=[0, 0, 0, 0, 1, 2], score=lambda s, e: scores, seed=seed)
    for _ in pruner.epochs(2):
        pruner.prune(range(6), torch.zeros(6, 3))
    (entry,) = pruner.removed
    assert {entry["segment"], entry["beside"]} == {0, 1} and entry["epoch"] == 1
    assert pruner.kept.tolist() == [entry["beside"], 2, 3, 4, 5]
    assert sorted(sum(pruner.next_epoch(2), [])) == pruner.kept.tolist()


def test_a_threshold_out_of_reach_is_named():
    pruner = Pruner(4, epsilon=1e-5, tau=0)
    with pytest.warns(UserWarning, match="lowest score was 0.69, nowhere near"):
        for (batch,) in pruner.epochs(2):
            pruner.prune(batch, torch.zeros(4, 2))  # the entropy of a coin is log 2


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


@pytest.mark.parametrize("banked", [False, True])
def test_noise_is_fresh_white_and_from_5_to_30_db(banked):
    torch.manual_seed(0)
    x = torch.randn(200, 8000)
    perturb = NoiseBank(200, 8000).add_to if banked else white_noise
    noise, again = (perturb(x.clone(), 5, 30) - x for _ in range(2))
    snr = 10 * (x.square().mean(1) / noise.square().mean(1)).log10()
    slack = 0.2 if banked else 0.01  # a stretch of the bank has unit power only on average
    assert 5 - slack < snr.min() < 6 and 29 < snr.max() < 30 + slack
    assert abs(np.corrcoef(torch.cat([noise, again])) - np.eye(400)).max() < 0.07
    low, high = torch.fft.rfft(noise[0]).abs().square()[1:].chunk(2)
    assert 0.85 < low.mean() / high.mean() < 1.15


def test_no_row_of_noise_is_a_shifted_copy_of_another():
    torch.manual_seed(0)
    x = torch.randn(2, 3, 4000)
    for noise in ((white_noise(x) - x).flatten(0, 1), torch.stack(NoiseBank(6, 4000).take(6))):
        spectra = torch.fft.rfft(noise / noise.norm(dim=1, keepdim=True))
        at_every_lag = torch.fft.irfft(spectra[:, None] * spectra.conj()).abs().amax(-1)
        assert (at_every_lag - torch.eye(6)).max() < 0.1


def test_crops_cover_the_segment_and_their_probabilities_are_averaged():
    def first_and_last(crops):
        return crops[:, 0, [0, -1]], crops[:, 0]

    x = torch.tensor([[[4.0, 0, 0, 0, 2]]])  # crops of two columns start at 0, 1 and 3
    votes = special.softmax([[2, -2], [0, 0], [-1, 1]], axis=1)
    assert np.allclose(CropVoting(first_and_last, 2)(x)[0].exp(), votes.mean(0))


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
    table = pd.DataFrame({"group": np.arange(200), "label": label, "predicted": predicted})
    scores = evaluate(table, list("abc"))
    assert scores["accuracy"] == metrics.accuracy_score(label, predicted)
    assert scores["macro_recall"] == pytest.approx(
        metrics.balanced_accuracy_score(label, predicted)
    )
    assert scores["confusion"] == metrics.confusion_matrix(label, predicted).tolist()
    assert scores["majority_accuracy"] == (label == "a").mean()


def test_a_resumed_pruner_leaves_each_class_one_segment():
    labels = [0, 0, 0, 1, 1, 2]
    first, resumed = (Pruner(6, labels=labels) for _ in range(2))
    first.remove_at_random(2)
    resumed.load_state_dict(first.state_dict())
    resumed.remove_at_random(6)
    assert [labels[segment] for segment in resumed.kept] == [0, 1, 2]
