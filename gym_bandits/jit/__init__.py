"""Compiling plain classes to machine code."""
