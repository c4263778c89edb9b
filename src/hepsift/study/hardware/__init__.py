"""Quantum classifiers on devices: cost, shots and noise, exported circuits, and their counts."""
