"""Moving former stores into a project's archive.

A *former store* is one that 0.1 or 0.2 kept in a worktree's `.pi/session-state`, or the archive that the
project had under its path before it had an id. `former` finds and removes them, `rows` merges their
databases, and `side_files` what lies beside those. These always hold:

1. Merging a store again changes nothing. Its stamp is noted in the transaction that merges it.
2. A store is removed only after that commit, under its own write lock, and if its stamp is still the same.
   So a kill loses nothing, and neither does an old server: what it writes later is merged later.
3. What either side has forgotten is erased from the other first.
"""
