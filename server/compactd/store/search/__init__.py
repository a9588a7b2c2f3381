"""Finding the passages that answer a query.

A *passage* is some lines of one message. A *shelf* is one segment of the log, with its place in a
conversation; a search is given the shelves that it may look at.

    index       which passages hold which words. It has no text, counts or positions, and so is small
    candidates  some hundred passages whose words are the rarest of the query's
    texts       those, read back from the log
    scoring     by counts, by exact spelling, by who spoke and when, and by what was said nearby
    ranking     gathered by message, with repeats folded
    excerpts    the lines of each that a hit shows
"""
