"""Beyond the paper: a blend of every candidate on every segment, with learned weights.

An estimate's weight follows from its stage, segment and candidate, and from cues that no cast changes, such
as how far it lies from the others. Arrays are laid out as in `stage_choices`.
"""

from functools import lru_cache

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.estimators.combining.stage_evidence import SLOTS
from steadywhite.geometry.templates import CLASSES, TEMPLATES

CUES = 9
# From the logarithms of R, G and B to warmth and tint.
_CHROMA = np.array([[1, 0, -1], [-1, 2, -1]]).T / np.sqrt([2, 6])
_DEGREES = 33.0  # in one unit of that chroma, near grey
_ABSENT = -1e4
# How freely the weights may depend on the candidate alone, the kind of segment, and the stage.
_FREEDOM = (1.0, 0.4, 0.3)
_PENALTY = 1.0
_CLOSE, _ITERATIONS = 0.3, 60


class Opinions:
    """The estimates as chroma, with their cues. `sizes` is N x slots x 2, from `slot_sizes`."""

    def __init__(self, lights: Floats, sizes: Floats) -> None:
        self.present = (lights.min(axis=3) > 0) & (sizes[..., :1] > 0)
        self.chroma = _chroma(lights)
        shares = self.present * sizes[..., :1]
        shares = (shares / np.maximum(shares.sum(axis=(1, 2), keepdims=True), 1e-30))[..., None]
        offsets = (self.chroma - (shares * self.chroma).sum(axis=(1, 2), keepdims=True)) * self.present[
            ..., None
        ]
        distance = _length(offsets)
        spread = (shares * distance).sum(axis=(1, 2), keepdims=True) + 0.5
        in_slot = (
            offsets.sum(axis=2, keepdims=True) / np.maximum(self.present.sum(axis=2), 1)[..., None, None]
        )
        area, light = (np.log(sizes[:, :, None, [i]] + 0.01) for i in range(2))
        cues = (
            *(np.ones(1), area, light - area, np.log(spread / 3)),
            *(np.tanh(offsets[..., [i]] / (2 * spread)) * 2 for i in range(2)),
            *(np.log(distance / spread + 0.3), np.log(_length(offsets - in_slot) / spread + 0.3)),
            np.tanh(offsets[..., :1] / 8) * 2,
        )
        self.cues = np.concatenate(np.broadcast_arrays(*cues), axis=3)

    def blend(self, coefficients: Floats) -> Floats:
        """N x 3 lights, by each picture's own slots x candidates x cues coefficients; 0 without evidence."""
        _, chroma = _blended(self.cues, self.present, self.chroma, coefficients)
        return np.asarray(np.exp(chroma @ _CHROMA.T / _DEGREES) * self.present.any(axis=(1, 2))[:, None])

    def learn(self, truths: Floats, stages: Array, rows: Array) -> Floats:
        """Stages x slots x candidates x cues: the coefficients that lower the error of these rows most."""
        from scipy.optimize import minimize

        cues, present, chroma, stages = self.cues[rows], self.present[rows], self.chroma[rows], stages[rows]
        target, members = _chroma(truths[rows]), (np.arange(len(CLASSES))[:, None] == stages).astype(float)
        shared, shape = _sharing(cues.shape[2]), (len(CLASSES), *cues.shape[1:])

        def cost(free: Floats) -> tuple[float, Floats]:
            weights, blended = _blended(cues, present, chroma, (shared @ free).reshape(shape)[stages])
            errors = np.sqrt(np.square(blended - target).sum(axis=1) + _CLOSE**2)
            # A logarithm, so that the few scenes on which all candidates fail do not decide the weights.
            pull = (blended - target) / (errors * (1 + errors / 4))[:, None]
            slopes = weights * np.einsum("nscd,nd->nsc", chroma - blended[:, None, None], pull)
            gradient = shared.T @ (members @ (slopes[..., None] * cues).reshape(len(cues), -1)).ravel()
            return 4 * np.log1p(errors / 4).sum() + _PENALTY * free @ free, gradient + 2 * _PENALTY * free

        start = np.zeros(shared.shape[1])
        best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}).x
        return np.asarray(shared @ best).reshape(shape)


def _chroma(lights: Floats) -> Floats:
    return np.asarray(_DEGREES * np.log(np.maximum(lights, 1e-9)) @ _CHROMA)


def _length(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1, keepdims=True))


def _blended(cues: Floats, present: Array, chroma: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    scores = np.where(present, np.einsum("nscf,nscf->nsc", cues, coefficients), _ABSENT)
    weights = np.exp(scores - scores.max(axis=(1, 2), keepdims=True))
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    return weights, np.einsum("nsc,nscd->nd", weights, chroma)


@lru_cache(maxsize=4)
def _sharing(candidates: int) -> Array:
    """The sparse matrix from free parameters to coefficients: rare stages borrow from common ones."""
    from scipy import sparse

    names = [["whole", *stage.segments, *[""] * SLOTS][:SLOTS] for stage in TEMPLATES.values()]
    kinds = np.unique(np.char.rpartition(np.array(names), " ")[..., 2], return_inverse=True)[1]
    stage, slot, candidate, cue = np.indices((len(CLASSES), SLOTS, candidates, CUES)).reshape(4, -1)
    kind, (general, by_kind, by_stage) = kinds.reshape(-1, SLOTS)[stage, slot], _FREEDOM
    groups = (
        (candidate * CUES + cue, general * np.ones(len(cue))),
        (kind * CUES + cue, by_kind * np.ones(len(cue))),
        (kind * candidates + candidate, by_kind * (cue == 0)),
        (stage * CUES + cue, by_stage * np.ones(len(cue))),
    )
    parts = [sparse.csr_array((scales, (np.arange(len(cue)), columns))) for columns, scales in groups]
    matrix: Array = sparse.hstack(parts, format="csr")
    return matrix
