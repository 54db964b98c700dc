"""Drawings that explain the pruning paper's method."""

import torch
from torch import Tensor, nn

from uatrlib.display.view import COLOURS, View, figure, picture

BOXES = {  # name: x, y, colour
    "segment x": (0, 1, 7),
    "noisy copy x̃": (0, 0, 7),
    "spectrogram,\nResNet18,\nattention": (1.15, 0.5, 5),
    "pruning layer:\nscores s": (2.3, 2, 2),
    "logits z": (2.3, 1, 5),
    "logits z̃": (2.3, 0, 5),
    "CE(si, sj) < ε:\ndrop one for good": (3.6, 2, 2),
    "cross-entropy\nwith the label y": (3.6, 1, 3),
    "α × symmetric KL\nof z and z̃": (3.6, 0, 3),
}
ARROWS = ((0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (2, 5), (3, 6), (4, 7), (4, 8), (5, 8))


def draw_pipeline() -> View:
    """Our drawing of the paper's Fig. 2."""
    canvas, axes = figure(size=(8, 3.2))
    boxes = []
    for name, (x, y, colour) in BOXES.items():
        style = {"boxstyle": "round,pad=0.6", "fc": COLOURS[colour] + "44", "ec": COLOURS[colour]}
        boxes.append(axes.text(x, y, name, ha="center", va="center", bbox=style))
    for start, end in ((boxes[i], boxes[j]) for i, j in ARROWS):
        ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
        arrow = {"arrowstyle": "-|>", "color": "#333333", **ends}
        axes.annotate("", end.get_position(), start.get_position(), arrowprops=arrow)
    axes.text(-0.04, 0.5, "+ noise", ha="right", va="center", size=8)
    axes.set(xlim=(-0.45, 4.15), ylim=(-0.4, 2.4))
    axes.set_axis_off()
    return picture(
        canvas,
        "A segment and its noisy copy pass through one network. The clean logits meet the label, "
        "the two sets of logits meet each other, and a pruning layer drops close pairs.",
    )


@torch.no_grad()
def plot_boundary(model: nn.Module, points: Tensor, labels: Tensor, title: str) -> View:
    """A two-class model's probability over the plane, with its training points."""
    line = torch.linspace(-3, 3, 120)
    grid = torch.cartesian_prod(line, line)
    probability = model(grid).softmax(1)[:, 1].view(120, 120).T
    canvas, axes = figure(size=(5, 3.8))
    image = axes.imshow(
        probability, "RdBu_r", origin="lower", extent=(-3, 3, -3, 3), vmin=-0.3, vmax=1.3
    )
    axes.contour(line, line, probability, [0.5], colors="black", linewidths=1)
    for label, marker in enumerate("o^"):
        axes.scatter(*points[labels == label].T, marker=marker, color=COLOURS[label], ec="white")
    axes.set(
        xlabel="First feature", ylabel="Second feature", title=title, xlim=(-3, 3), ylim=(-3, 3)
    )
    canvas.colorbar(image, label="Probability of the triangles' class").ax.set_ylim(0, 1)
    return picture(canvas, f"Two classes of points and the boundary between them. {title}")
