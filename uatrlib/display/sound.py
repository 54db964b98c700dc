"""Audio players: levelled, never starting by themselves, and safe to publish."""

import io
import os
from html import escape

import soundfile
from torch import Tensor

from uatrlib import audio
from uatrlib.display.text import note
from uatrlib.display.view import View, data_url

RATE = 16_000
LEVEL = 0.08  # RMS, about -22 dB below full scale


def player(x: Tensor, rate: int, caption: str = "", *, simulated: bool) -> View:
    """A player for `[samples]`. A built site embeds real audio only with `--publish-audio`."""
    if not simulated and os.environ.get("UATR_STATIC") and not os.environ.get("UATR_PUBLISH_AUDIO"):
        return note(f"{caption} (recorded audio is not published: run the chapter to hear it)")
    x = LEVEL * audio.standardize(audio.resample(x.detach().float().cpu(), rate, RATE))
    buffer = io.BytesIO()
    soundfile.write(buffer, (x / (x.abs().max() / 0.9).clamp_min(1)).numpy(), RATE, format="MP3")
    return View(
        f'<div style="margin:.3em 0"><small class="tex2jax_ignore">{escape(caption)}</small><br>'
        f'<audio controls preload="metadata" style="max-width:100%" aria-label="{escape(caption)}" '
        f'src="{data_url("audio/mpeg", buffer.getvalue())}"></audio></div>'
    )
