"""The loss of `auto`'s network on one batch."""

from torch import Tensor
from torch.nn import functional

from steadywhite.estimators.learned.auto_input import RENDERED
from steadywhite.training.auto.batches import Batch
from steadywhite.training.auto.network import Reading
from steadywhite.training.tensors import chroma_distance


def _honest(errors: Tensor, log_expected: Tensor) -> Tensor:
    """The errors, and a term that is least when the network expects them rightly."""
    return errors + 0.3 * (errors.detach() * (-log_expected).exp() + log_expected)


def batch_loss(found: Reading, batch: Batch, steadiness: float) -> Tensor:
    """`steadiness` weighs the angle between two windows of a scene, which `sensor_batch` puts last."""
    rendered = batch.kind[:, RENDERED] > 0
    loss = _honest(chroma_distance(found.seen, batch.light), found.seen_log_error)
    loss = loss + 0.3 * sum(chroma_distance(branch, batch.light) for branch in found.branches)
    counted = (found.evidence[:, 0].detach() + batch.weights[:, 0, 8::16, 8::16] / 36) / 2
    loss = loss + 0.2 * (chroma_distance(found.votes, batch.cell_lights) * counted).sum((1, 2))
    # `light` is the answer given that there is a cast, so good photos teach it little.
    given_cast = _honest(chroma_distance(found.light, batch.light), found.log_error)
    loss = loss + given_cast * (0.1 + 0.9 * batch.cast)
    odds = functional.binary_cross_entropy_with_logits(found.cast, batch.cast.float(), reduction="none")
    loss = (loss + 2 * odds * rendered).mean()
    if rendered.all():
        return loss
    unsteady = chroma_distance(*found.light[~rendered].chunk(2)) + 2 * chroma_distance(
        *found.seen[~rendered].chunk(2)
    )
    return loss + steadiness * unsteady.sum() / 3 * 2 / len(rendered)
