"""What git would say of a file, read from git's own files.

git is never run. It may not be installed, it is slow to start, and a repository's configuration can
make it run other programs.
"""
