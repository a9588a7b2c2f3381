"""Hooks and installers for agent hosts."""
