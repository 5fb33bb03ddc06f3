"""Drawn writers for these tests. Each scan is drawn once."""

from functools import cache

from tests import scans

METHODS = "strokes", "azzopardi", "fannas"
scan = cache(scans.scan)


def references(*writers, count=5):
    return {str(writer): [scan(writer, index) for index in range(count)] for writer in writers}
