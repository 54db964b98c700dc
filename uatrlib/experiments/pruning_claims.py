"""The pruning paper's claims, judged from the recorded runs by fixed rules. Chapter 9."""

import numpy as np
import pandas as pd
from scipy import stats

from uatrlib.experiments.pruning_tables import at_chosen_thresholds, recorded_runs, spread
from uatrlib.experiments.recorded import read_recorded

YES, NO, UNTESTED = "reproduced", "not reproduced", "not testable here"


def has_double_descent(losses: pd.Series, swing: float = 0.15) -> bool:
    """Whether the five-epoch mean falls, rises and falls again, each time by `swing` or more."""
    smooth = np.log(losses.rolling(5).mean().dropna().to_numpy())
    turns, extreme = 0, smooth[0] if len(smooth) else 0.0
    for value in smooth:
        direction = 1 if turns % 2 else -1  # the move that we are waiting for
        if direction * (value - extreme) >= np.log1p(swing):
            turns, extreme = turns + 1, value
        elif direction * (value - extreme) < 0:
            extreme = value
    return turns >= 3


def double_descents(curves: pd.DataFrame) -> pd.DataFrame:
    """For each recipe, in how many of its seeds the validation loss descends twice."""
    found = curves.groupby(["recipe", "seed"]).validation_loss.apply(has_double_descent)
    return found.groupby("recipe").agg(double_descents="sum", seeds="size")


def gain_interval(better: pd.DataFrame, worse: pd.DataFrame) -> tuple[float, float]:
    """The mean gain in points of accuracy, and the half-width of its 95% interval over seeds.

    Runs of one seed share their first epochs, so each seed counts once, however many runs it has.
    """
    gains = 100 * (better.groupby("seed").accuracy.mean() - worse.groupby("seed").accuracy.mean())
    return gains.mean(), stats.t.ppf(0.975, len(gains) - 1) * gains.sem()


def paired_gain(better: pd.DataFrame, worse: pd.DataFrame) -> tuple[str, str]:
    """A verdict and its evidence: is the interval of the gain wholly above zero?"""
    gain, margin = gain_interval(better, worse)
    evidence = f"{gain:+.1f} ± {margin:.1f} points over {better.seed.nunique()} seeds"
    return YES if gain > margin else NO, evidence


def claims() -> pd.DataFrame:
    """A row a claim: verdict and evidence. The last word is about our runs, not the authors'."""
    table, thresholds, control, alphas, curves = (
        read_recorded(f"shipsear_{name}")[0]
        for name in ("table1", "thresholds", "control", "alpha", "curves")
    )
    other, table = table[table.feature != "mel"], table[table.feature == "mel"]
    on, off = (other[(other.epsilon > 0) == pruned].accuracy.to_numpy() for pruned in (True, False))
    pruned, whole = table[table.epsilon > 0], table[table.epsilon == 0]
    method = dict(iter(whole.groupby("method")))
    chosen = at_chosen_thresholds(thresholds)
    seconds = thresholds[thresholds.epsilon == 0].groupby("method").seconds.mean()
    saved = 1 - chosen.groupby("method").seconds.mean() / seconds
    best_alpha = alphas.groupby("alpha").validation_accuracy.mean().idxmax()
    headline = chosen[chosen.method == "smooth"].accuracy
    descents = double_descents(curves)
    plain, seeds = descents.loc["plain"]
    after = descents.double_descents["plain, pruned"]
    appears = plain > seeds / 2
    deepship = recorded_runs("deepship_table1")
    rows = {
        "Repeated segments cause a double descent": (
            YES if appears else NO,
            f"the unpruned loss descends twice in {plain} of {seeds} seeds",
        ),
        "Pruning removes the double descent": (
            UNTESTED if not appears else NO if after else YES,
            f"the pruned loss descends twice in {after} of {seeds} seeds",
        ),
        "Pruning raises accuracy on Mel features": paired_gain(pruned, whole),
        "… and by more than random removal (our control)": paired_gain(chosen, control),
        "Pruning raises it for every method on STFT and CQT": (
            YES if (on > off).all() else NO,
            f"it does in {(on > off).sum()} of {len(on)} pairs of runs",
        ),
        "Smoothness raises accuracy": paired_gain(method["smooth"], method["plain"]),
        "Smoothness beats noise augmentation": paired_gain(method["smooth"], method["augment"]),
        "Smoothness beats a GAN": paired_gain(method["smooth"], method["gan"]),
        "α = 2 is the best weight": (
            YES if best_alpha == 2 else NO,
            f"validation accuracy is highest at α = {best_alpha:g}",
        ),
        "Pruning saves 11% to 65% of training time": (
            YES if saved.min() >= 0.11 else NO,
            f"it saves {saved.min():.0%} to {saved.max():.0%}, by method",
        ),
        "88.79% on ShipsEar": (
            UNTESTED,
            f"{spread(headline)}% here, with a narrower band and a far smaller network",
        ),
        "Pruning raises accuracy on DeepShip": (UNTESTED, "full DeepShip has not been run")
        if deepship.empty
        else paired_gain(deepship[deepship.epsilon > 0], deepship[deepship.epsilon == 0]),
    }
    return pd.DataFrame(
        [(claim, *judged) for claim, judged in rows.items()],
        columns=["the paper's claim", "verdict", "evidence"],
    )
