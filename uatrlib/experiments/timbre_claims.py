"""What paper 2 reports, and verdicts on its claims worked out from our scores."""

import pandas as pd

from uatrlib.experiments.timbre_paper import BASELINE, IMPROVED, PAPER

# Müller, Reermann and Meisen's own figures, on DeepShip.
PUBLISHED_TABLE_1 = pd.DataFrame(
    [
        ("L1", "content", -0.002, -0.056, 0.404, 1.888),
        ("L1", "generated", 0.000, 0.007, 0.091, 0.161),
        ("LSD", "content", 0.397, -0.288, 2.746, 15.463),
        ("LSD", "generated", -0.135, 0.065, 0.399, -0.749),
        ("SC", "content", 1.407, 0.416, 0.788, 11.258),
        ("SC", "generated", 0.025, 0.015, -0.539, -2.135),
    ],
    columns=["error", "signal", "median", "IQR", "skewness", "kurtosis"],
)
PUBLISHED_TABLE_2 = pd.DataFrame(
    {"style": (0.122, 0.000, 0.244), "generated": (0.358, 0.380, 0.533)},
    index=["mfr", "time_correlation", "frequency_correlation"],
).T


def mean_scores(scores: pd.DataFrame, styles: str) -> pd.DataFrame:
    """The recorded scores on the `test` or the `other` styles: a row a method, over its seeds."""
    rows = scores[scores.styles == styles].drop(columns=["styles", "seed"])
    return rows.groupby("method", sort=False).mean()


def claims(scores: pd.DataFrame, table_1: pd.DataFrame) -> pd.DataFrame:
    """Each claim of the paper, our test of it on the paper's method, and the outcome."""
    test, other = mean_scores(scores, "test"), mean_scores(scores, "other").loc[PAPER]
    ours, style, unrelated = (test.loc[name] for name in (PAPER, "style", "unrelated ship"))
    theirs = PUBLISHED_TABLE_2.loc["generated"]
    gaps = table_1.pivot(index="error", columns="signal", values="median").abs()
    nearer = int((gaps[PAPER] < gaps["content"]).sum())
    rows = [
        (
            "The output keeps the content's lines",
            f"MFR {ours.mfr:.2f}, above the style's {style.mfr:.2f}?",
            ours.mfr > style.mfr,
        ),
        (
            "Table II's correlation with the content",
            f"{ours.time_correlation:.2f}, within 0.1 of their {theirs.time_correlation:.2f}?",
            abs(ours.time_correlation - theirs.time_correlation) <= 0.1,
        ),
        (
            "The output takes on the style's broadband shape",
            f"Shape error {ours.shape_error_db:.1f} dB, below an unrelated ship's "
            f"{unrelated.shape_error_db:.1f} dB?",
            ours.shape_error_db < unrelated.shape_error_db,
        ),
        (
            "Table I: the output is nearer the styles than the content is",
            f"Nearer in {nearer} of the 3 medians; in all?",
            nearer == 3,
        ),
        (
            "The style's own lines are suppressed",
            f"{ours.leaked_lines:.0%} leak through, under 10%?",
            ours.leaked_lines < 0.1,
        ),
        (
            "A lone sine gains lines of its own",
            f"{ours.false_lines:.0f} new lines, at least one?",
            ours.false_lines >= 1,
        ),
        (
            "Low lines survive less well than high ones",
            f"Gain {ours.low_line_gain:.2f} under 100 Hz, a tenth below the "
            f"{ours.high_line_gain:.2f} above?",
            ours.low_line_gain < 0.9 * ours.high_line_gain,
        ),
        (
            "Fades and bursts do not carry over",
            f"Correlation of loudness {ours.fade_correlation:.2f}, under 0.5?",
            ours.fade_correlation < 0.5,
        ),
        (
            "A style from another data set transfers less well",
            f"Shape error {other.shape_error_db:.1f} dB, over 1 dB above the familiar "
            f"{ours.shape_error_db:.1f} dB?",
            other.shape_error_db > ours.shape_error_db + 1,
        ),
    ]
    return _verdicts(rows, "The paper says", ("reproduced", "not reproduced"))


def goals(scores: pd.DataFrame) -> pd.DataFrame:
    """What the improved setting has to reach, all at once, and whether it does."""
    test, other = mean_scores(scores, "test"), mean_scores(scores, "other").loc[IMPROVED]
    ours, rival, unrelated = (test.loc[name] for name in (IMPROVED, BASELINE, "unrelated ship"))
    error = ours.shape_error_db
    rows = [
        ("MFR of 0.72 or more", f"{ours.mfr:.3f}", ours.mfr >= 0.72),
        (
            "Correlation with the content of 0.70 or more",
            f"{ours.time_correlation:.3f}",
            ours.time_correlation >= 0.70,
        ),
        (
            "Shape error no worse than filtered noise at that correlation",
            f"{error:.2f} against {rival.shape_error_db:.2f} dB",
            error <= rival.shape_error_db,
        ),
        (
            "Shape error below an unrelated ship's",
            f"{error:.2f} against {unrelated.shape_error_db:.2f} dB",
            error < unrelated.shape_error_db,
        ),
        (
            "No false lines (under one in ten outputs)",
            f"{ours.false_lines:.2f} an output",
            ours.false_lines < 0.1,
        ),
        (
            "Lines under 100 Hz survive as well as higher ones (within 5%)",
            f"gain {ours.low_line_gain:.2f} against {ours.high_line_gain:.2f}",
            ours.low_line_gain >= 0.95 * ours.high_line_gain,
        ),
        (
            "Fades and bursts carry over (correlation of 0.8 or more)",
            f"{ours.fade_correlation:.2f}; filtered noise {rival.fade_correlation:.2f}",
            ours.fade_correlation >= 0.8,
        ),
        (
            "Another data set's shape error is at most 1 dB worse",
            f"{other.shape_error_db:.2f} against {error:.2f} dB",
            other.shape_error_db <= error + 1,
        ),
    ]
    return _verdicts(rows, "Goal", ("met", "missed"))


def _verdicts(
    rows: list[tuple[str, str, bool]], title: str, words: tuple[str, str]
) -> pd.DataFrame:
    judged = [(claim, evidence, words[not holds]) for claim, evidence, holds in rows]
    return pd.DataFrame(judged, columns=[title, "We measured", "Verdict"])
