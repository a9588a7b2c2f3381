"""Finding the passages that answer a query.

A *passage* is some lines of one message. A *shelf* is one segment of the log, with its place in a
conversation; a search is given the shelves that it may look at.

    indexing    the shelves that a request may look at, with the index built for them
    index       which passages hold which words. It has no text, counts or positions, and so is small
    terms       the passages that have each of the query's words, and how rare that is
    candidates  the few dozen with the rarest words, in them or in their surroundings
    read_back   those, read back from the log
    scoring     by counts, by exact spelling, and by who spoke and when
    ranking     gathered by message, with repeats folded
    excerpts    the lines of each that a hit shows
    hits        as many as fit a page
"""
