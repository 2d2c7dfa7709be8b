"""Turns an example or a signature into targets, and makes their calls."""
