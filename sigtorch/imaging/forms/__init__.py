"""Take the form away: boxes, ruled and dotted lines, squared paper and print."""

from dataclasses import dataclass

import numpy as np

from sigtorch.imaging.forms.dots import find_dotted
from sigtorch.imaging.forms.erasing import erase_lines
from sigtorch.imaging.forms.lines import Line
from sigtorch.imaging.forms.rules import find_rules
from sigtorch.imaging.forms.scraps import find_scraps
from sigtorch.imaging.forms.text import FEWEST_LETTERS, TextRow, find_text
from sigtorch.imaging.forms.unprinting import erase_text
from sigtorch.imaging.forms.words import find_words
from sigtorch.imaging.marks import Marks, find_marks
from sigtorch.imaging.paper import read_only

FURTHER_LETTERS = 3  # are believed to be a word, once a scan is known to have print
ROUNDS = 5  # lines, paler lines, print, print that touched other print, and scraps


@dataclass(frozen=True)
class Form:
    """What was taken away."""

    lines: list[Line]
    text: list[TextRow]


def without_form(marks: Marks) -> tuple[Marks | None, Form]:
    """The marks that are left, if any; the very same object for a plain scan.

    Each round erases one kind of thing and looks again, because a dark form sets a threshold too high for a pale pen,
    and letters that touch a line are separate pieces only once it has gone.
    """
    form = Form([], [])
    for _ in range(ROUNDS):
        if lines := find_rules(marks) or find_dotted(marks):
            grey = erase_lines(marks, lines)
            form.lines.extend(lines)
        elif text := find_text(marks, fewest=FURTHER_LETTERS if form.text else FEWEST_LETTERS) or find_words(marks):
            grey = erase_text(marks, text)
            form.text.extend(text)
        elif (scraps := find_scraps(marks)).any():
            grey = np.where(marks.paint(scraps, marks.canvas), np.uint8(marks.levels.paper), marks.grey)
        else:
            break
        left = find_marks(read_only(grey))
        if left is None:
            return None, form
        marks = left
    return marks, form
