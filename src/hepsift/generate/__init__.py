"""Events made on demand by Pythia and MadGraph, and passed through a detector."""
