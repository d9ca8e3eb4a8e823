"""Builds, verifies and audits EdgeBench task packages.

The public interfaces are the `beatforge` command and, for task folders, `beatforge.plugin`.
"""
