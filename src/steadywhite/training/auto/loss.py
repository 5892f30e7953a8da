"""The loss of `auto`'s network on one batch."""

from torch import Tensor
from torch.nn import functional

from steadywhite.training.auto.batches import Batch
from steadywhite.training.auto.network import Reading
from steadywhite.training.tensors import chroma_distance


def _honest(errors: Tensor, log_expected: Tensor) -> Tensor:
    """The errors, and a term that is least when the network expects them rightly."""
    return errors + 0.3 * (errors.detach() * (-log_expected).exp() + log_expected)


def rendered_loss(found: Reading, batch: Batch) -> Tensor:
    odds = functional.binary_cross_entropy_with_logits(found.cast, batch.cast.float())
    return _light_loss(found, batch) + 8 * odds


def sensor_loss(found: Reading, batch: Batch, steadiness: float) -> Tensor:
    """`steadiness` weighs the angle between the two windows of each scene."""
    unsteady = chroma_distance(*found.light.chunk(2)) + 2 * chroma_distance(*found.seen.chunk(2))
    return _light_loss(found, batch) + steadiness * unsteady.mean() / 3


def _light_loss(found: Reading, batch: Batch) -> Tensor:
    loss = _honest(chroma_distance(found.seen, batch.light), found.seen_log_error)
    loss = loss + 0.3 * sum(chroma_distance(branch, batch.light) for branch in found.branches)
    # Each cell also answers for itself, so that its evidence says where the light shows.
    valid = functional.adaptive_avg_pool2d(batch.weights, (found.votes.shape[2], found.votes.shape[3]))
    counted = (found.evidence.detach() + valid / valid[0].numel())[:, 0] / 2
    loss = loss + 0.2 * (chroma_distance(found.votes, batch.cell_lights) * counted).sum((1, 2))
    # `light` is the answer given that there is a cast, so good photos teach it little.
    given_cast = _honest(chroma_distance(found.light, batch.light), found.log_error)
    return (loss + given_cast * (0.1 + 0.9 * batch.cast)).mean()
