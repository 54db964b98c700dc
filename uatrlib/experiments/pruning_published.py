"""The figures that Xie, Chen and Xu report. They are the paper's, not ours."""

import pandas as pd

TABLE_1 = pd.DataFrame(
    [
        ("stft", "plain", 75.24, 79.59, 74.68, 75.88),
        ("stft", "gan", 76.05, 82.08, 75.98, 76.62),
        ("stft", "augment", 78.45, 81.41, 75.07, 76.62),
        ("stft", "smooth", 81.90, 86.78, 76.38, 78.11),
        ("cqt", "plain", 73.33, 75.91, 77.82, 79.51),
        ("cqt", "gan", 73.43, 76.52, 77.12, 79.48),
        ("cqt", "augment", 73.41, 76.24, 77.86, 78.99),
        ("cqt", "smooth", 75.86, 78.87, 78.25, 80.19),
        ("mel", "plain", 77.14, 80.41, 74.85, 76.01),
        ("mel", "gan", 77.68, 82.11, 75.79, 76.29),
        ("mel", "augment", 77.72, 82.40, 75.27, 75.85),
        ("mel", "smooth", 82.76, 88.79, 77.05, 78.77),
    ],
    columns=["feature", "method", "shipsear", "shipsear_pruned", "deepship", "deepship_pruned"],
).set_index(["feature", "method"])

TABLE_2 = pd.DataFrame(
    [
        ("plain", 1e-4, 27.6, 12.0),
        ("gan", 1e-5, 27.8, 18.2),
        ("augment", 1e-4, 48.0, 16.8),
        ("smooth", 1e-5, 47.6, 42.2),
    ],
    columns=["method", "epsilon", "minutes", "minutes_pruned"],
).set_index("method")


def published_accuracy(feature: str, method: str, pruned: bool, data: str = "shipsear") -> float:
    """A cell of the paper's Table 1, in per cent."""
    return float(TABLE_1.loc[(feature, method), data + "_pruned" * pruned])
