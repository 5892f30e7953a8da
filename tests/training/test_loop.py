from dataclasses import replace

import numpy as np
import pytest
import torch

from steadywhite.errors import FileError, SteadywhiteError
from steadywhite.model_files import load_model
from steadywhite.training.export import load_weights, model_bytes
from steadywhite.training.loop import Checkpoint, fit
from steadywhite.training.objective import Objective
from steadywhite.training.optimizers import Muon


def regression(optimizer=lambda network: Muon(network, 0.02, 0.0), width=64, steps=100, seed=0, scale=1.0):
    """A small network that learns to add up its inputs."""
    torch.manual_seed(seed)
    nn = torch.nn
    network = nn.Sequential(nn.Linear(16, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, 1))

    def error(points):
        return scale * (network(points)[:, 0] - points.sum(1)).square().mean()

    return Objective(
        kind="sum",
        network=network,
        optimizer=optimizer(network),
        steps=steps,
        loss=lambda step: error(torch.randn(64, 16)),
        validate=lambda: {"error": float(error(torch.eye(16)))},
        inputs={"points": torch.ones(1, 16)},
        outputs=["sum"],
    )


def weights(task):
    return torch.cat([value.flatten() for value in task.network.state_dict().values()])


def interrupt_at(step):
    def report(progress):
        if progress.step == step:
            raise KeyboardInterrupt

    return report


@pytest.mark.parametrize(
    "task",
    [
        regression,
        lambda: regression(
            lambda net: torch.optim.LBFGS(net.parameters(), 1, 5, line_search_fn="strong_wolfe"), steps=20
        ),
    ],
    ids=["muon", "l-bfgs"],
)
def test_training_lowers_the_loss(task):
    reports = []
    fit(task(), report=reports.append)
    assert reports[-1].loss < reports[0].loss / 2
    assert sum(bool(report.figures) for report in reports) == 4


def test_a_resumed_run_equals_an_unbroken_one_and_another_seed_does_not(tmp_path):
    checkpoint, whole, resumed, other = Checkpoint(tmp_path / "state", "run"), *(regression() for _ in "abc")
    fit(whole)
    fit(other, seed=1)
    with pytest.raises(KeyboardInterrupt):
        fit(regression(), checkpoint=checkpoint, report=interrupt_at(45))
    reports = []
    fit(resumed, checkpoint=checkpoint, report=reports.append)
    assert reports[0].step == 41
    assert torch.equal(weights(whole), weights(resumed))
    assert not torch.equal(weights(whole), weights(other))


def test_the_checkpoint_of_another_run_is_refused_and_kept(tmp_path):
    Checkpoint(tmp_path / "state", "one").save(regression(), 5)
    with pytest.raises(FileError, match="other data or options"):
        fit(regression(), checkpoint=Checkpoint(tmp_path / "state", "two"))
    assert Checkpoint(tmp_path / "state", "one").restore(regression()) == 5


def test_a_checkpoint_that_holds_objects_is_refused(tmp_path):
    torch.save({"version": 1, "run": "run", "step": tmp_path}, tmp_path / "state")
    with pytest.raises(FileError, match="not a whole checkpoint"):
        Checkpoint(tmp_path / "state", "run").restore(regression())


def test_a_loss_that_is_not_finite_stops_the_run():
    with pytest.raises(SteadywhiteError, match="not finite at step 1"):
        fit(regression(scale=float("nan")))


def test_the_model_file_agrees_with_the_network_and_gives_its_weights_back(tmp_path):
    task, fresh, points, file = regression(), regression(seed=1), torch.randn(5, 16), tmp_path / "model"
    fit(task)
    file.write_bytes(model_bytes(task, {}))
    load_weights(fresh, file)
    (stored,) = load_model(file, "sum")(points=points.numpy())
    np.testing.assert_allclose(stored, task.network(points).detach(), atol=0.01)
    np.testing.assert_allclose(stored, fresh.network.eval()(points).detach(), atol=1e-4)
    with pytest.raises(FileError, match="another shape"):
        load_weights(regression(width=32), file)


def test_the_mean_over_a_resumed_run_is_that_of_its_steps(tmp_path):
    def averaging(seen):
        task = regression(steps=20)

        def loss(step):
            task.optimizer.keep_mean()
            seen[step] = task.network[0].weight.detach().clone()
            return task.loss(step)

        return replace(task, loss=loss, finish=task.optimizer.adopt_mean)

    checkpoint, seen = Checkpoint(tmp_path / "state", "run"), {}
    with pytest.raises(KeyboardInterrupt):
        fit(averaging(seen), checkpoint=checkpoint, report=interrupt_at(10))
    fit(resumed := averaging(seen), checkpoint=checkpoint)
    mean = torch.stack([seen[step] for step in range(1, 20)]).mean(0)
    torch.testing.assert_close(resumed.network[0].weight.detach(), mean)
