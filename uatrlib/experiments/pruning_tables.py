"""Tidy runs as the paper's tables, beside the paper's figures and our recorded ones."""

import pandas as pd

from uatrlib.experiments.pruning_paper import choose_thresholds
from uatrlib.experiments.pruning_published import TABLE_1, TABLE_2, published_accuracy
from uatrlib.experiments.recorded import read_recorded

RECIPE = ["feature", "method", "epsilon"]


def spread(shares: pd.Series, lone: str = " (one seed)") -> str:
    """Per cent, as mean ± standard deviation over seeds."""
    if shares.empty:
        return "not run"
    if shares.isna().all():
        return "none"
    deviation = f" ± {100 * shares.std():.1f}" if len(shares) > 1 else lone
    return f"{100 * shares.mean():.1f}{deviation}"


def recorded_runs(name: str) -> pd.DataFrame:
    """A recorded table of runs, or an empty one for a data set that has not been run."""
    try:
        return read_recorded(name)[0]
    except FileNotFoundError:
        return pd.DataFrame(columns=[*RECIPE, "accuracy"])


def beside_the_paper(runs: pd.DataFrame) -> pd.DataFrame:
    """Accuracy in three columns for each recipe in `runs`: the paper, our record, your run."""
    both = pd.concat([recorded_runs("shipsear_thresholds"), recorded_runs("shipsear_table1")])
    recorded, rows = both.drop_duplicates([*RECIPE, "seed"]), []
    for (feature, method, epsilon), yours in runs.groupby(RECIPE, sort=False):
        same = recorded[(recorded[RECIPE] == [feature, method, epsilon]).all(axis=1)]
        rows.append(
            {
                "recipe": f"{feature}, {method}" + f", pruned at {epsilon:.0e}" * (epsilon > 0),
                "the paper (ShipsEar)": f"{published_accuracy(feature, method, epsilon > 0):.2f}",
                "our recorded run": spread(same.accuracy),
                "your run": spread(yours.accuracy),
            }
        )
    return pd.DataFrame(rows)


def best_beside_the_paper(best: pd.DataFrame) -> pd.DataFrame:
    """On the authors' test set: the largest class, the paper's recipe, `best`, and their figure."""
    runs = recorded_runs("shipsear_thresholds")
    recipe = runs[(runs.method == "smooth") & (runs.epsilon == TABLE_2.epsilon["smooth"])]
    rows = [
        ("always the largest class", f"{100 * best.majority_accuracy.mean():.1f}", ""),
        ("the paper's recipe, our run", spread(recipe.accuracy), spread(recipe.macro_recall)),
        ("best, our run", spread(best.accuracy), spread(best.macro_recall)),
        ("the paper's own figure", f"{published_accuracy('mel', 'smooth', True):.2f}", ""),
    ]
    return pd.DataFrame(rows, columns=["recogniser", "accuracy %", "macro recall %"])


def table_1(yours: pd.DataFrame, data_set: str = "shipsear") -> pd.DataFrame:
    """The paper's Table 1 for `shipsear` or `deepship`. Each cell is unpruned → pruned."""
    recorded = recorded_runs(f"{data_set}_table1")

    def cell(runs: pd.DataFrame, feature: str, method: str) -> str:
        runs = runs[(runs.feature == feature) & (runs.method == method)]
        pair = [spread(runs.accuracy[(runs.epsilon > 0) == pruned]) for pruned in (False, True)]
        return "not run" if runs.empty else " → ".join(pair)

    return pd.DataFrame(
        {
            "feature": feature,
            "method": method,
            "the paper": f"{paper[data_set]:.2f} → {paper[f'{data_set}_pruned']:.2f}",
            "our recorded run": cell(recorded, feature, method),
            "your run": cell(yours, feature, method),
        }
        for (feature, method), paper in TABLE_1.iterrows()
    )


def threshold_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Accuracy and cost at each threshold, with the two sources of saved time apart.

    A pass is one segment in one epoch. Against training on everything for every epoch, passes
    shrink by (1 - saved by stopping) × (1 - saved by pruning).
    """
    chosen, rows = choose_thresholds(runs), []
    for (method, epsilon), part in runs.groupby(["method", "epsilon"], sort=False):
        unpruned = runs[(runs.method == method) & (runs.epsilon == 0)]
        by_pruning = 1 - part.passes / (part.epochs * part.train_segments)
        rows.append(
            {
                "method": method,
                "ε": (f"{epsilon:.0e}" if epsilon else "off") + " ✓" * (epsilon == chosen[method]),
                "validation %": spread(part.validation_accuracy),
                "test %": spread(part.accuracy),
                "kept": f"{(part.kept / part.train_segments).mean():.0%}",
                "seconds": f"{part.seconds.mean():.1f}",
                "time change": f"{part.seconds.mean() / unpruned.seconds.mean() - 1:+.0%}",
                "saved by pruning": f"{by_pruning.mean():.0%}",
                "saved by stopping": f"{1 - (part.epochs / part.max_epochs).mean():.0%}",
            }
        )
    return pd.DataFrame(rows)


def table_2(yours: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 2: the best threshold, and the change in accuracy and training time."""
    recorded = recorded_runs("shipsear_thresholds")

    def words(epsilon: float, points: float, time_ratio: float) -> str:
        return f"ε = {epsilon:.0e}: {points:+.1f} points, {time_ratio - 1:+.0%} time"

    def cell(runs: pd.DataFrame, method: str) -> str:
        if method not in set(runs.method):
            return "not run"
        epsilon = choose_thresholds(runs)[method]
        means = runs[runs.method == method].groupby("epsilon")[["accuracy", "seconds"]].mean()
        on, off = means.loc[epsilon], means.loc[0.0]
        return words(epsilon, 100 * (on.accuracy - off.accuracy), on.seconds / off.seconds)

    rows = []
    for method, paper in TABLE_2.iterrows():
        gain = published_accuracy("mel", method, True) - published_accuracy("mel", method, False)
        rows.append(
            {
                "method": method,
                "the paper": words(paper.epsilon, gain, paper.minutes_pruned / paper.minutes),
                "our recorded run": cell(recorded, method),
                "your run": cell(yours, method),
            }
        )
    return pd.DataFrame(rows)


def at_chosen_thresholds(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs.epsilon == runs.method.map(choose_thresholds(runs))]


def control_table(runs: pd.DataFrame, control: pd.DataFrame) -> pd.DataFrame:
    """Test accuracy with nothing removed, with pruning, and with as many removed at random."""
    columns = {
        "nothing removed": runs[runs.epsilon == 0],
        "pruned": at_chosen_thresholds(runs),
        "removed at random": control,
    }
    cells = {name: part.groupby("method").accuracy.apply(spread) for name, part in columns.items()}
    return pd.DataFrame(cells).reset_index()
