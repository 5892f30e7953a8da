"""From a PyTorch network to a model file, and its weights back again."""

import io
import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from steadywhite.errors import FileError
from steadywhite.model_files import FORMAT_VERSION, METADATA_KEY, load_model
from steadywhite.training.objective import Objective
from steadywhite.version import __version__

_OPSET = 17
_HALF = ".half"
_SMALLEST_HALVED = 1024


def model_bytes(task: Objective, provenance: Mapping[str, Any]) -> bytes:
    """The task's network as a model file. Large weights are stored in half precision."""
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # Unfolded weights keep their names, which `load_weights` needs; ONNX Runtime folds them on loading.
        torch.onnx.export(
            task.network.eval(),
            tuple(task.inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(task.inputs),
            output_names=list(task.outputs),
            dynamic_axes={name: [0, *task.free_axes] for name in task.inputs},
            opset_version=_OPSET,
            do_constant_folding=False,
            keep_initializers_as_inputs=True,
            dynamo=False,
        )
    model = onnx.load_from_string(graph.getvalue())
    del model.graph.input[len(task.inputs) :]
    _halve_weights(model.graph)
    description = {
        "version": FORMAT_VERSION,
        "kind": task.kind,
        "settings": {**task.settings, "parameters": _size(task)},
        "training": {"steadywhite": __version__, **provenance},
    }
    helper.set_model_props(model, {METADATA_KEY: json.dumps(description)})
    return bytes(model.SerializeToString())


def load_weights(task: Objective, path: Path) -> None:
    """Start the task's network from a model file of its kind."""
    model = load_model(path, task.kind)
    misfit = FileError(
        model.path, "holds a network of another shape; give its parameters, or --start scratch"
    )
    if model.settings.get("parameters", _size(task)) != _size(task):
        raise misfit
    graph = onnx.load_from_string(model.path.read_bytes()).graph
    state = task.network.state_dict()
    for stored in graph.initializer:
        name = stored.name.removesuffix(_HALF)
        if name not in state or state[name].shape != tuple(stored.dims) or stored.external_data:
            raise misfit
        state[name] = torch.tensor(numpy_helper.to_array(stored))
    task.network.load_state_dict(state)


def _size(task: Objective) -> int:
    return sum(weight.numel() for weight in task.network.parameters())


def _halve_weights(graph: onnx.GraphProto) -> None:
    for stored in graph.initializer:
        values, name = numpy_helper.to_array(stored), stored.name
        large = values.dtype == np.float32 and values.size >= _SMALLEST_HALVED
        if large and np.abs(values).max() < np.finfo(np.float16).max:
            stored.CopyFrom(numpy_helper.from_array(values.astype(np.float16), name + _HALF))
            graph.node.insert(0, helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT))
