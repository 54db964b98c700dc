"""Our drawing of paper 2's Fig. 1."""

from matplotlib.patches import Patch

from uatrlib.display.view import View, figure, picture

FROZEN, TRAINED, PLAIN = "#dddddd", "#9fd3f2", "white"
X_INPUT, X_ENCODER, X_ADAIN, X_SUM, X_CODEBOOK, X_DECODER, X_OUTPUT = 0, 2, 4, 5.3, 6.7, 8.6, 10.3


def draw_network(style: bool = True) -> View:
    """The three levels: as in stage 2, or with `style=False` as in stage 1."""
    canvas, axes = figure(size=(8, 3.3))
    axes.set(xlim=(-0.7, 10.9), ylim=(-0.45, 2.45))
    axes.set_axis_off()

    def box(x: float, y: float, text: str, colour: str = PLAIN, shape: str = "round") -> None:
        frame = {"boxstyle": f"{shape},pad=0.4", "facecolor": colour, "edgecolor": "#333333"}
        axes.text(x, y, text, ha="center", va="center", bbox=frame, zorder=3)

    def arrow(*points: tuple[float, float], colour: str = "#333333") -> None:
        axes.plot(*zip(*points[:-1], strict=True), color=colour, linewidth=1)
        line = {"arrowstyle": "-|>", "color": colour, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", points[-1], points[-2], arrowprops=line, zorder=2)

    learnt_first = FROZEN if style else TRAINED
    box(X_INPUT, 1.3 if style else 1, "content c")
    if style:
        box(X_INPUT, 0.7, "style s")
    for y, stride in enumerate((4, 8, 16)):
        box(X_ENCODER, y, f"encoder\n1/{stride}", learnt_first)
        box(X_CODEBOOK, y, "codebook", learnt_first)
        box(X_DECODER, y, f"decoder\n× {2 if y else 4}", TRAINED)
        after_encoder = X_ENCODER
        if style:
            box(X_ADAIN, y, "AdaIN")
            for x, start, shift, colour in (
                (0.8, 1.3, 0.08, "#333333"),
                (1, 0.7, -0.08, "#D55E00"),
            ):
                path = ((X_INPUT, start), (x, start), (x, y + shift), (X_ENCODER - 0.5, y + shift))
                arrow(*path, colour=colour)
                arrow((X_ENCODER, y + shift), (X_ADAIN - 0.42, y + shift), colour=colour)
            after_encoder = X_ADAIN
        else:
            arrow((X_INPUT, 1), (0.9, 1), (0.9, y), (X_ENCODER - 0.5, y))
        arrow((after_encoder, y), (X_CODEBOOK - 0.58, y))
        arrow((X_CODEBOOK, y), (X_DECODER - 0.52, y))
        if y:
            box(X_SUM, y - 1, "+", shape="circle")
            arrow((X_DECODER, y), (X_DECODER, y - 0.5), (X_SUM, y - 0.5), (X_SUM, y - 0.85))
    box(X_OUTPUT, 0, "output ŷ")
    arrow((X_DECODER, 0), (X_OUTPUT - 0.53, 0))
    keys = {"trained in this stage": TRAINED, **({"frozen": FROZEN} if style else {})}
    handles = [Patch(facecolor=c, edgecolor="#333333", label=name) for name, c in keys.items()]
    canvas.legend(handles=handles, loc="outside lower center", ncols=2)
    alt = (
        "Three encoders read the waveform. Each level is quantized, decoded and added to the next."
    )
    return picture(canvas, alt + " AdaIN follows each encoder." * style)
