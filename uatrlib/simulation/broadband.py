"""The continuous part of ship noise: cavitation, the path to the hydrophone, and the sea.

Spectra are power densities in µPa²/Hz. `hertz` must be above zero.
"""

import math

import torch
from torch import Tensor

SOUND_SPEED = 1500.0  # m/s


def cavitation_spectrum(
    hertz: Tensor, knots: float, length_m: float, reference_knots: float, cargo: bool
) -> Tensor:
    """Source spectrum at 1 m, by the JOMOPANS-ECHO model (MacGillivray and de Jong, 2021)."""
    corner = 480 / reference_knots
    density = 10**19.1 / corner**2 / ((1 - hertz / corner) ** 2 + 3**2)
    if cargo:  # large merchant ships have a hump under 100 Hz
        corner = 600 / reference_knots
        hump = 10**20.8 / corner**4 * hertz / ((1 - (hertz / corner) ** 2) ** 2 + 1)
        density = torch.where(hertz < 100, hump, density)
    return density * (knots / reference_knots) ** 6 * (length_m / 91.44) ** 2


def path_gain(hertz: Tensor, range_m: Tensor, source_m: float, hydrophone_m: float) -> Tensor:
    """Power gain of spherical spreading and an inverted echo from the surface (Lloyd's mirror)."""
    detour = 2 * source_m * hydrophone_m / range_m
    reflection = 0.8 / (1 + (hertz / 3000) ** 2)  # waves scatter the short wavelengths
    echo = torch.cos(2 * math.pi * hertz * detour / SOUND_SPEED)
    return (1 + reflection**2 - 2 * reflection * echo) / range_m**2


def sea_spectrum(hertz: Tensor, wind: float, shipping: float) -> Tensor:
    """Wenz's curves in their usual fit: wind in m/s, distant shipping from 0 to 1."""
    khz = hertz / 1000
    turbulence = 17 - 30 * khz.log10()
    traffic = 40 + 20 * (shipping - 0.5) + 26 * khz.log10() - 60 * (khz + 0.03).log10()
    waves = 50 + 7.5 * wind**0.5 + 20 * khz.log10() - 40 * (khz + 0.4).log10()
    return 10 ** (turbulence / 10) + 10 ** (traffic / 10) + 10 ** (waves / 10)
