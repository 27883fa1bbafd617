"""Workflows: the SDK's half of docs/step-protocol.md, and the management of runs."""
