"""The runs of chapters 14 to 17 as tables to read."""

from collections.abc import Sequence

import pandas as pd

from uatrlib.experiments.pruning_claims import gain_interval
from uatrlib.experiments.pruning_tables import spread

SCORES = ("accuracy", "macro_recall")


def summarise(
    runs: pd.DataFrame, by: str | list[str], shares: Sequence[str] = SCORES
) -> pd.DataFrame:
    """Each share in per cent, as mean ± standard deviation over seeds."""
    groups = runs.groupby(by, sort=False)
    return pd.DataFrame(
        {_words(name): groups[name].apply(spread, lone="") for name in shares}
    ).reset_index()


def by_split(runs: pd.DataFrame) -> pd.DataFrame:
    """A row a recipe, with both scores under each split."""
    parts = {
        split: summarise(part, "recipe").set_index("recipe").add_suffix(f" by {split}")
        for split, part in runs.groupby("split", sort=False)
    }
    return pd.concat(parts.values(), axis=1).reset_index()


def with_gains(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`summarise`, with each row's gain in accuracy over the first, paired by seed."""
    parts = [part for _, part in runs.groupby(by, sort=False)]
    gains = [gain_interval(part, parts[0]) for part in parts[1:]]
    words = [f"{gain:+.1f}" + f" ± {margin:.1f}" * bool(pd.notna(margin)) for gain, margin in gains]
    return summarise(runs, by).assign(**{"gain (95% interval)": ["", *words]})


def thinning_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Accuracy, and cost against the first recipe."""
    costs = runs.groupby("recipe", sort=False)[["kept", "seconds"]].mean()
    shares = {"kept": costs.kept, "time": costs.seconds / costs.seconds.iloc[0]}
    words = {name: [f"{share:.0%}" for share in column] for name, column in shares.items()}
    return with_gains(runs, ["recipe"]).assign(**words)


def suspects_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Accuracy at the last epoch, and with the epoch, then the seed too, picked on each fold."""
    seeds = runs.groupby(["recipe", "seed"], sort=False)[["size", "last", "luckiest"]].sum()
    shares = {"last epoch": seeds["last"], "luckiest epoch": seeds.luckiest}
    table = summarise(pd.DataFrame(shares).div(seeds["size"], axis=0), "recipe", list(shares))
    folds = runs.groupby(["recipe", "fold"], sort=False)[["size", "luckiest"]].max()
    both = folds.groupby("recipe", sort=False).sum()
    luckiest = [f"{100 * share:.1f}" for share in both.luckiest / both["size"]]
    return table.assign(**{"luckiest epoch and seed": luckiest})


def _words(name: str) -> str:
    return name.replace("_", " ")
