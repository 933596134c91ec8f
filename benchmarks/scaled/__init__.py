"""Inputs of any size, drawn from a seed, and every feature as a job on them."""
