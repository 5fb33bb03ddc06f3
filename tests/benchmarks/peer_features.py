"""The peer: both papers' features an image at a time, in OpenCV and scikit-image, written to be fast."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

cv2.setNumThreads(1)
WIDTH = 384
ANGLES = np.arange(-45, 50, 5)
STEPS = (0, 1), (1, 1), (1, 0), (1, -1)


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def binary(darkness):
    return cv2.threshold(darkness, 0, 1, cv2.THRESH_OTSU)[1]


def cropped(darkness, ink):
    left, top, width, height = cv2.boundingRect(ink)
    return darkness[top : top + height, left : left + width]


def clean(grey):
    darkness = cv2.subtract(np.full_like(grey, np.median(grey[::4, ::4])), grey)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(binary(darkness))
    areas = stats[1:, cv2.CC_STAT_AREA]
    ink = np.r_[False, areas >= max(4, areas.sum() / 250)].view(np.uint8).take(labels)
    return cropped(darkness * cv2.dilate(ink, np.ones((5, 5), np.uint8)), ink)


def scale(crop, size=None):
    size = size or (WIDTH, max(8, round(len(crop) * WIDTH / crop.shape[1])))
    return binary(cv2.resize(crop, size, interpolation=cv2.INTER_CUBIC)).view(bool)


def views(crop):
    corners = np.array([[0, 0, 1], [1, 0, 1], [0, 1, 1], [1, 1, 1]]) * (*crop.shape[::-1], 1)
    for angle in ANGLES:
        turn = cv2.getRotationMatrix2D((0, 0), float(angle), 1)
        moved = corners @ turn.T
        turn[:, 2] -= moved.min(0)
        turned = cv2.warpAffine(crop, turn, np.ptp(moved, axis=0).astype(int) + 1)
        yield scale(cropped(turned, binary(turned)))


def shape_features(skeleton):
    ink = skeleton.view(np.uint8)
    height, rows, columns = len(ink), ink.sum(1, dtype=int), ink.sum(0, dtype=int)
    degree = ink * cv2.boxFilter(ink, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    slopes = [np.sign(change[change != 0]) for change in (np.diff(p, prepend=0, append=0) for p in (columns, rows))]
    left = ink[:, : WIDTH // 2].sum(1, dtype=int)
    centres = [p @ np.arange(len(p)) / max(p.sum(), 1) for p in (rows, columns, left, rows - left)]
    return [
        *(height, height / WIDTH, np.count_nonzero(columns), np.count_nonzero(rows), rows.sum(), rows.max()),
        *(columns.max(), *(np.count_nonzero(np.diff(slope) < 0) for slope in slopes)),
        *(*centres[:2], centres[2] - centres[3], np.count_nonzero(degree == 2)),
        cv2.connectedComponents((degree > 3).view(np.uint8))[0] - 1,
        cv2.connectedComponents(1 - np.pad(ink, 1), connectivity=4)[0] - 2,
    ]


def cell_features(skeleton):
    height, padded = len(skeleton), np.pad(skeleton, 1)
    edges = np.arange(17) * height // 16

    def sums(mask, ys=edges[::2], xs=slice(None, None, WIDTH // 12)):
        return np.diff(np.diff(cv2.integral(mask.view(np.uint8))[ys][:, xs], axis=0), axis=1)

    def moved(dy, dx):
        return padded[1 + dy :, 1 + dx :][:height, :WIDTH]

    lines = np.array([sums(skeleton & moved(dy, dx) & moved(-dy, -dx)) for dy, dx in STEPS])
    down = (sums(skeleton, edges, slice(None)) > 0).reshape(8, 2, 12, -1).sum(3)
    across = np.add.reduceat(skeleton.reshape(height, 12, 2, -1).any(3), edges[:-1:2], dtype=int)
    grid = [sums(skeleton), (lines.argmax(0) + 1) * lines.any(0), *down.swapaxes(0, 1), *across.transpose(2, 0, 1)]
    texture = [sums(first & moved(*step)) for step in STEPS for first in (~skeleton, skeleton)]
    return np.array(grid).swapaxes(1, 2), np.array(texture).transpose(2, 0, 1).reshape(1, 12, -1)


def azzopardi(path):
    crop = clean(read(path))
    turned = [skeletonize(view) for view in views(crop)]
    runs = [np.count_nonzero(view[:-2] & view[1:-1] & view[2:]) for view in turned]
    tallest = [np.sort(view.sum(0, dtype=np.int16))[-70:].sum() for view in turned]
    skeleton = turned[len(ANGLES) // 2]
    return [*shape_features(skeleton), ANGLES[np.argmax(runs)], ANGLES[np.argmax(tallest)]], *cell_features(skeleton)


def angle2(path):
    blocks = skeletonize(scale(clean(read(path)), (160, 80))).reshape(40, 2, 80, 2).swapaxes(1, 2).reshape(-1, 4)
    return blocks @ np.arctan2([1.5, 1.5, 0.5, 0.5], [0.5, 1.5, 0.5, 1.5]) / blocks.sum(1).clip(1)


def gradients(path):
    """A histogram of gradient directions in each 12-pixel square, for the SVM peer."""
    canvas = cv2.resize(clean(read(path)), (192, 96), interpolation=cv2.INTER_AREA).astype(np.float32)
    strength, angle = cv2.cartToPolar(cv2.Sobel(canvas, -1, 1, 0), cv2.Sobel(canvas, -1, 0, 1))
    y, x = np.indices(canvas.shape) // 12
    counts = np.bincount(((y * 16 + x) * 8 + (angle * 4 / np.pi).astype(int) % 8).ravel(), strength.ravel(), 1024)
    return np.sqrt(counts / counts.sum())


def decode_only(path):
    return read(path).shape
