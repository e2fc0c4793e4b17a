"""Reads where seats are from their attributes: `longitude` and `latitude`, or `x` and `y`."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array

_LONGITUDE = ("longitude", "long", "lon", "lng")
_LATITUDE = ("latitude", "lat")


class Coordinates(NamedTuple):
    """The places of the seats.

    Attributes:
        points: Each seat's x and y, or its longitude and latitude, shaped (seats, 2). Both are NaN
            if either is missing, is no number, or is more degrees than there are.
        in_degrees: Whether they are longitudes and latitudes.
    """

    points: Array
    in_degrees: bool

    @property
    def known(self) -> Array:
        """Whether each seat has a place, shaped (seats,)."""
        return np.asarray(~np.isnan(self.points[:, 0]))

    @property
    def names(self) -> str:
        """The two attributes' names, for a message."""
        return "longitude and latitude" if self.in_degrees else "x and y"

    def on_plane(self) -> Array:
        """Return positions on a flat map with north at the top, shaped (seats, 2).

        A degree of longitude is drawn as short as it is at the middle latitude. The globe is cut
        where the seats leave the widest gap, so that a map of the Pacific stays in one piece.
        """
        if not self.in_degrees:
            return self.points
        longitude, latitude = self.points[:, 0] % 360, self.points[:, 1]
        ordered = np.unique(longitude[self.known])
        west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
        middle = (np.nanmin(latitude) + np.nanmax(latitude)) / 2
        return np.column_stack([(longitude - west) % 360 * np.cos(np.radians(middle)), latitude])

    def in_space(self) -> Array:
        """Return points whose straight distances are in the same order as the true distances.

        They are shaped (seats, 3) on a globe, and (seats, 2) on a plane.
        """
        if not self.in_degrees:
            return self.points
        east, north = np.radians(self.points).T
        return np.column_stack(
            [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
        )


def coordinates_in(attributes: Mapping[str, Sequence[str]]) -> Coordinates | None:
    """Return the seats' places, or None if no pair of attributes gives them, in any letter case."""
    columns = {name.casefold(): values for name, values in attributes.items()}
    for names, in_degrees in (((_LONGITUDE, _LATITUDE), True), ((("x",), ("y",)), False)):
        pair = [next((columns[name] for name in axis if name in columns), ()) for axis in names]
        if all(len(column) for column in pair):
            points = np.array([[_number(text) for text in column] for column in pair]).T
            usable = np.abs(points) <= ((360, 90) if in_degrees else 1e100)
            points[~usable.all(axis=1)] = np.nan
            return Coordinates(points, in_degrees)
    return None


def _number(text: str) -> float:
    """Read a number with either decimal mark and either minus sign, or return NaN."""
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan
