"""Forms drawn with OpenCV and matplotlib's fonts, so that no test rests on the product's own simulation of them."""

import cv2
import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from tests.scans import scan

ROOM = 110


def page(writer=2):
    """A signature of about 430x200 pixels with room round it."""
    grey = scan(writer)
    return np.pad(grey, ROOM, constant_values=int(np.median(grey)))


def lines(shape, *segments, weight=3):
    """Ink from 0 to 255. Segments are (x, y, x, y) in shares of the page."""
    form = np.zeros(shape, np.uint8)
    for segment in segments:
        start, end = (np.reshape(segment, (2, 2)) * shape[::-1]).astype(int).tolist()
        cv2.line(form, start, end, 255, weight, cv2.LINE_AA)
    return form


def box(shape, left=0.08, top=0.15, right=0.92, bottom=0.85):
    sides = (
        (left, top, right, top),
        (right, top, right, bottom),
        (left, bottom, right, bottom),
        (left, top, left, bottom),
    )
    return lines(shape, *sides)


def dotted(shape, level, dash):
    return lines(shape, *((x, level, x + dash, level) for x in np.arange(0.05, 0.95, dash + 0.018)))


def squared(shape):
    form = np.zeros(shape, np.uint8)
    form[7::40], form[:, 11::40] = 140, 140
    return form


def text(shape, words, x, y, size=26, family="DejaVu Serif"):
    form = Image.new("L", shape[::-1])
    font = ImageFont.truetype(font_manager.findfont(family), size)
    ImageDraw.Draw(form).text((x * shape[1], y * shape[0]), words, 255, font)
    return np.asarray(form)


def skewed(form, degrees):
    size = form.shape[::-1]
    return cv2.warpAffine(form, cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1), size)


def bent(form, pixels=5):
    y, x = np.indices(form.shape, np.float32)
    return cv2.remap(form, x, y + pixels * np.sin(np.pi * x / form.shape[1]), cv2.INTER_LINEAR)


def printed(grey, form):
    return (grey * (1 - form / 320)).round().astype(np.uint8)


def blank(height, width):
    return np.full((height, width), 245, np.uint8)
