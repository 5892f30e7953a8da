"""What runs a model's graph: ONNX Runtime, or OpenCV on a Python for which that has no wheels.

Both are handed the file's bytes and have only their built-in operators, so a model brings no code.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np

from steadywhite.arrays import Array

Run: TypeAlias = Callable[[Mapping[str, Array]], list[Array]]

_FATAL_ONLY = 4
_opencv_running = threading.Lock()


def open_graph(content: bytes) -> tuple[Run, Mapping[str, str]]:
    """A function from named inputs to the outputs in order, and the file's metadata."""
    return with_onnx_runtime(content) if find_spec("onnxruntime") else with_opencv(content)


def with_onnx_runtime(content: bytes) -> tuple[Run, Mapping[str, str]]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Callers already spread pictures over the cores, and a session with no threads survives a fork.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    session = onnxruntime.InferenceSession(
        content, options, providers=["CPUExecutionProvider"], enable_fallback=0
    )
    return lambda inputs: list(session.run(None, inputs)), session.get_modelmeta().custom_metadata_map


def with_opencv(content: bytes) -> tuple[Run, Mapping[str, str]]:
    import cv2
    import onnx

    model = onnx.load_from_string(content)
    if any(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in model.graph.initializer):
        raise ValueError("its weights are in other files")
    _fit_to_opencv(model.graph)
    network = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
    inputs, outputs = ([item.name for item in items] for items in (model.graph.input, model.graph.output))

    def run(given: Mapping[str, Array]) -> list[Array]:
        with _one_opencv_thread():
            for name in inputs:
                network.setInput(np.ascontiguousarray(given[name]), name)
            return [np.array(output) for output in network.forward(outputs)]

    return run, {item.key: item.value for item in model.metadata_props}


@contextmanager
def _one_opencv_thread() -> Iterator[None]:
    """On several, OpenCV's scatter loses some of the additions that make a histogram."""
    import cv2

    with _opencv_running:
        threads = cv2.getNumThreads()
        cv2.setNumThreads(1)
        try:
            yield
        finally:
            cv2.setNumThreads(threads)


def _fit_to_opencv(graph: Any) -> None:
    """Say in other words the two things that OpenCV is stricter about than ONNX is."""
    nodes = []
    for node in graph.node:
        if node.op_type == "Resize" and len(node.input) == 3:
            # It takes no empty region of interest before the scales.
            del node.input[1]
        nodes += _padded_scatter(node) if node.op_type == "ScatterElements" else [node]
    graph.ClearField("node")
    graph.node.extend(nodes)


def _padded_scatter(node: Any) -> list[Any]:
    """It scatters no more values than there are places. So places are added, and cut off again."""
    from onnx import helper, numpy_helper

    (data, _, updates), (result,) = node.input, node.output
    axis = next((item.i for item in node.attribute if item.name == "axis"), 0)
    padded, filled, start, stop, axes = (f"{result} {part}" for part in range(5))
    node.input[0], node.output[0] = padded, filled
    return [
        helper.make_node("Concat", [data, updates], [padded], axis=axis),
        node,
        helper.make_node("Constant", [], [start], value=numpy_helper.from_array(np.array([0], np.int64))),
        helper.make_node("Constant", [], [axes], value=numpy_helper.from_array(np.array([axis], np.int64))),
        helper.make_node("Shape", [data], [stop], start=axis, end=axis + 1),
        helper.make_node("Slice", [filled, start, stop, axes], [result]),
    ]
