"""From pixels to maps of brightness, edges, lines and texture, in numba.

A picture is a flat array with a margin of one pixel, so that each neighbour is a shifted view and
every loop runs in vector instructions. A map's rows keep that margin's two columns, at their end.
"""

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.compiling import compiled

# The first maps are the gradient's strength in each direction.
DIRECTIONS = 8
GREY_MAPS = 16
MAPS_OF_A_HUE = 6
_ZERO, _HALF, _TWO = np.float32(0), np.float32(0.5), np.float32(2)
_DIAGONAL = np.float32(2**0.5)
_FINE = np.float32(0.7)
_MAX_STRETCH = 2.0
# A narrow shape, such as a 1, is widened only in part.
_WIDENING = 0.6


@compiled
def moments(picture: Array) -> tuple[float, float, float, float, float]:
    """Of the brightness: its centre down and across, its slant, and its upright variances."""
    total = down = across = down2 = across2 = product = 0.0
    for y in range(picture.shape[1]):
        mass = first = second = 0.0
        for channel in range(len(picture)):
            for x, value in enumerate(picture[channel, y]):
                mass += value
                first += value * x
                second += value * x * x
        total += mass
        down += mass * y
        down2 += mass * y * y
        across += first
        across2 += second
        product += first * y
    total = max(total, 1e-9)
    down /= total
    across /= total
    # A pixel has an extent of its own.
    height = down2 / total - down**2 + 1 / 12
    slant = (product / total - down * across) / height
    return down, across, slant, height, across2 / total - across**2 - slant**2 * height + 1 / 12


@compiled
def straightened(pictures: Array, usual_height: float, usual_width: float) -> Array:
    """Each centred, unslanted, and brought toward the usual variances. Channels come first."""
    result = np.empty_like(pictures)
    _, n_channels, n_rows, n_columns = pictures.shape
    for number, picture in enumerate(pictures):
        down, across, slant, height, width = moments(picture)
        step_y = min(max((height / usual_height) ** 0.5, 1 / _MAX_STRETCH), _MAX_STRETCH)
        step_x = min(max((width / usual_width) ** (_WIDENING / 2), 1 / _MAX_STRETCH), _MAX_STRETCH)
        for y in range(n_rows):
            offset = (y - (n_rows - 1) / 2) * step_y
            at_y = min(max(down + offset, 0.0), n_rows - 1.0)
            top = int(at_y)
            start = across + slant * offset - (n_columns - 1) / 2 * step_x
            for channel in range(n_channels):
                above, below = picture[channel, top], picture[channel, min(top + 1, n_rows - 1)]
                for x in range(n_columns):
                    at_x = min(max(start + x * step_x, 0.0), n_columns - 1.0)
                    left = int(at_x)
                    right = min(left + 1, n_columns - 1)
                    upper = above[left] + (at_x - left) * (above[right] - above[left])
                    lower = below[left] + (at_x - left) * (below[right] - below[left])
                    result[number, channel, y, x] = upper + (at_y - top) * (lower - upper)
    return result


@compiled
def fill_maps(planes: Array, maps: Array) -> None:
    """`planes` is pictures by planes by rows by columns: the brightness, and then any hues."""
    n_pictures, n_planes, n_rows, n_columns = planes.shape
    stride = n_columns + 2
    padded = np.zeros((n_rows + 2) * stride + 2, np.float32)
    work = np.empty((2, len(padded)), np.float32)
    for number in range(n_pictures):
        own = maps[number]
        for plane in range(n_planes):
            _pad(planes[number, plane], padded)
            _gradients(padded, stride, work[0], work[1])
            if plane:
                _hue_maps(
                    padded[stride + 1 :], work, own[GREY_MAPS + MAPS_OF_A_HUE * (plane - 1) :]
                )
            else:
                _direction_maps(work[0], work[1], own)
                _texture_maps(padded, stride, work, own[DIRECTIONS:])


@compiled
def _pad(plane: Array, padded: Array) -> None:
    n_rows, n_columns = plane.shape
    for y in range(n_rows + 2):
        source, target = plane[min(max(y - 1, 0), n_rows - 1)], padded[y * (n_columns + 2) + 1 :]
        for x in range(n_columns):
            target[x] = source[x]
        padded[y * (n_columns + 2)] = source[0]
        target[n_columns] = source[n_columns - 1]


@compiled
def _gradients(padded: Array, stride: int, across: Array, down: Array) -> None:
    """By Sobel's filters."""
    north_west, north, north_east = padded, padded[1:], padded[2:]
    west, east = padded[stride:], padded[stride + 2 :]
    south_west, south, south_east = (
        padded[2 * stride :],
        padded[2 * stride + 1 :],
        padded[2 * stride + 2 :],
    )
    for n in range(len(south_east)):
        falling, rising = south_east[n] - north_west[n], north_east[n] - south_west[n]
        across[n] = _HALF * (east[n] - west[n] + _HALF * (falling + rising))
        down[n] = _HALF * (south[n] - north[n] + _HALF * (falling - rising))


@compiled
def _direction_maps(across: Array, down: Array, maps: Array) -> None:
    """Each gradient is split between the two of the eight directions that enclose it."""
    for number, (sign_x, sign_y) in enumerate(((1, 1), (1, -1), (-1, -1), (-1, 1))):
        straight, diagonal = maps[2 * number], maps[2 * number + 1]
        along, beside = (down, across) if number % 2 else (across, down)
        for n in range(len(straight)):
            straight[n] = max(np.float32(sign_x) * along[n] - abs(beside[n]), _ZERO)
            least = min(np.float32(sign_x) * across[n], np.float32(sign_y) * down[n])
            diagonal[n] = _DIAGONAL * max(least, _ZERO)


@compiled
def _texture_maps(padded: Array, stride: int, work: Array, maps: Array) -> None:
    """The brightness, lines in four directions, and three finer patterns."""
    centre = padded[stride + 1 :]
    brightness = maps[0]
    for n in range(len(brightness)):
        brightness[n] = centre[n]
    for number, step in enumerate((1, stride, stride - 1, stride + 1)):
        _bends(
            padded[stride + 1 - step :],
            step,
            _FINE if number > 1 else np.float32(1),
            maps[1 + number],
        )
    for number, (step, other) in enumerate(((1, stride), (stride, 1))):
        middle, last, bend = padded[step:], padded[2 * step :], work[number]
        for n in range(len(last)):
            bend[n] = padded[n] + last[n] - _TWO * middle[n]
        further, change = bend[2 * other :], maps[5 + number]
        for n in range(len(change)):
            change[n] = _FINE * abs(further[n] - bend[n])
    _bends(work[0], stride, _FINE, maps[7])


@compiled
def _bends(values: Array, step: int, weight: float, result: Array) -> None:
    """The size of the second difference."""
    middle, last = values[step:], values[2 * step :]
    for n in range(len(result)):
        result[n] = weight * abs(values[n] + last[n] - _TWO * middle[n])


@compiled
def _hue_maps(hue: Array, gradients: Array, maps: Array) -> None:
    """The hue's two ends, and its edges in four directions, whichever side is which."""
    across, down = gradients[0], gradients[1]
    for number, sign in enumerate((np.float32(1), np.float32(-1))):
        end, straight, diagonal = maps[3 * number], maps[3 * number + 1], maps[3 * number + 2]
        for n in range(len(end)):
            end[n] = max(sign * hue[n], _ZERO)
        for n in range(len(end)):
            straight[n] = max(sign * (abs(across[n]) - abs(down[n])), _ZERO)
            least = min(abs(across[n]), abs(down[n]))
            diagonal[n] = _DIAGONAL * least if sign * across[n] * down[n] > 0 else _ZERO
