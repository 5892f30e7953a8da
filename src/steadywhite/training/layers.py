"""Parts that the project's own networks share."""

from typing import Any

import torch
from torch import Tensor, nn


def layer(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, *, smooth: bool = False
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.SiLU() if smooth else nn.ReLU(inplace=True))


def counted(bins: Tensor, amounts: Tensor, shape: tuple[int, int]) -> Tensor:
    """N x rows x columns x C histograms, from N x P bin numbers and N x P x C amounts."""
    count, size, channels = amounts.shape[0], shape[0] * shape[1], amounts.shape[2]
    bins = bins + size * torch.arange(count, device=bins.device)[:, None]
    empty = amounts.new_zeros(count * size, channels)
    added: Tensor = _AddRows.apply(empty, bins.reshape(-1, 1), amounts.flatten(0, 1))  # type: ignore[no-untyped-call]
    return added.view(-1, *shape, channels)


def counted_smoothly(rows: Tensor, columns: Tensor, amounts: Tensor, shape: tuple[int, int]) -> Tensor:
    """`counted`, with each amount shared between the four bins around its place."""
    top, left = rows.floor(), columns.floor()
    down, across, first = rows - top, columns - left, (top * shape[1] + left).long()
    bins = torch.stack([first, first + 1, first + shape[1], first + shape[1] + 1], 1)
    parts = torch.stack(
        [(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across], 1
    )
    # Multiplied with the pixels last, which a model file does several times as fast.
    shared = (parts[:, :, None] * amounts.transpose(1, 2)[:, None]).transpose(2, 3)
    return counted(bins.flatten(1), shared.flatten(1, 2), shape)


class _AddRows(torch.autograd.Function):
    """`scatter_add` by whole rows. Exported value by value, it makes a model up to twice as slow."""

    @staticmethod
    def forward(context: Any, table: Tensor, indices: Tensor, rows: Tensor) -> Tensor:
        context.save_for_backward(indices)
        return table.scatter_add(0, indices.expand_as(rows), rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, gradients[0].contiguous().index_select(0, context.saved_tensors[0][:, 0])

    @staticmethod
    def symbolic(graph: Any, table: Any, indices: Any, rows: Any) -> Any:
        return graph.op("ScatterND", table, indices, rows, reduction_s="add").setType(table.type())
