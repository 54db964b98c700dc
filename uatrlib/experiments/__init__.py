"""Scales, stored runs, sweeps, and the papers' published figures."""
