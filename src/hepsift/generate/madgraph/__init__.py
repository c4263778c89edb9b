"""Samples made by MadGraph, showered by Pythia and passed through a detector."""

from hepsift.generate.madgraph.settings import MadGraphSettings

__all__ = ["MadGraphSettings"]
