"""Erasing what the user wants forgotten, and keeping it from coming back.

A forgetting has two halves. `selection`, `erasure` and `written_files` take it out of what is stored. A
`ForgetRule` stays behind, by which the `Sieve` takes it out of whatever a host sends later.
These always hold:

1. A rule holds hashes, and never the text.
2. What was derived from an erased message is withdrawn, and not edited, since it may say the same in other
   words. A summary is made again when it is wanted.
3. Each rule raises the store's generation. A process that sees a new one drops its caches, and nothing that
   was worked out under an older one may be written.
4. Files change before the database commits. So whatever a kill leaves undone, the database still leads to.
"""
