"""The archive, artifact files and stats. Nothing else writes to a workspace."""
