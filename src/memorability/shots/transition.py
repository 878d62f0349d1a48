"""The record of one transition between shots, and the thresholds that its detectors share."""

from typing import NamedTuple

import numpy as np

from memorability.shots.proxy_sequence import ProxySequence

MIN_CUT_DISTANCE = 5  # between two shots, in levels
MIN_SHOT_S = 0.2  # between two gradual transitions, and half of that between one and a cut


class Transition(NamedTuple):
    """A change of shot. The frames between the two indices belong to neither shot.

    Attributes:
        before_index: The last unmixed frame of the outgoing shot.
        after_index: The first unmixed frame of the incoming shot.
        blank_boundary_index: If either shot is blank, the frame at which the incoming one starts.
    """

    before_index: int
    after_index: int
    blank_boundary_index: int | None = None

    @property
    def is_gradual(self) -> bool:
        return self.after_index - self.before_index > 1

    def overlaps(self, other: Transition) -> bool:
        return self.before_index < other.after_index and other.before_index < self.after_index

    def find_boundary_index(self, sequence: ProxySequence) -> int:
        """Return the first frame that is at least as close to the incoming shot as the outgoing."""
        if self.blank_boundary_index is not None:
            return self.blank_boundary_index
        indices = np.arange(self.before_index + 1, self.after_index + 1)
        incoming_distances = sequence.compute_distance(indices, self.after_index)
        outgoing_distances = sequence.compute_distance(indices, self.before_index)
        return int(indices[(incoming_distances <= outgoing_distances).argmax()])
