"""Operators that keep the lines of a strip apart, so that each reads as if it were alone."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pagefarm_workers.inference.torch_backend.operators import OPERATORS, Ints


class Strips:
    """A batch of strips. Between two lines lies a step that belongs to neither."""

    def __init__(self, in_line: Tensor, dtype: torch.dtype) -> None:
        """`in_line` has a row for each strip, with a truth value for each step."""
        self._gaps = ~in_line
        self._lines = (self._gaps.cumsum(1) + 1) * in_line  # a number for each line, else 0
        self._same_line = self._lines[:, :, None] == self._lines[:, None, :]
        self._means = (self._same_line / self._same_line.sum(2, keepdim=True)).to(dtype)

    @property
    def operators(self) -> dict[str, Callable[..., Any]]:
        """Stand-ins for those that look along a line."""
        return {
            "Conv": self._conv,
            "GlobalAveragePool": self._mean_of_line,
            "MaxPool": self._max_pool,
            "ReduceMean": self._reduce_mean,
            "Softmax": self._attention,
        }

    def _filled(self, x: Tensor, value: float) -> Tensor:
        """In place, since nothing else needs what stands in the gaps."""
        gaps = _widened(self._gaps, x.shape[3])
        return x.masked_fill_(gaps[:, None, None], value)

    def _conv(self, x: Tensor, weight: Tensor, *bias: Tensor, **attributes: Any) -> Tensor:
        """A gap serves as the padding of both its lines."""
        width, gap = weight.shape[3], x.shape[3] // self._gaps.shape[1]
        if width > 1:
            x = self._filled(x, 0)
        if width // 2 > gap:
            x = self._unfolded(x, width)
            top, _, bottom, _ = attributes["pads"]
            attributes |= {
                "pads": (top, 0, bottom, 0),
                "strides": (attributes["strides"][0], width),
            }
        y: Tensor = OPERATORS["Conv"](x, weight, *bias, **attributes)
        return y

    def _unfolded(self, x: Tensor, width: int) -> Tensor:
        """For a kernel that reaches across a gap: the columns that each sees, side by side."""
        lines, sides = _widened(self._lines, x.shape[3]), (width // 2, width // 2)
        is_own = torch.nn.functional.pad(lines, sides).unfold(1, width, 1) == lines[..., None]
        seen = torch.nn.functional.pad(x, sides).unfold(3, width, 1)
        return (seen * is_own[:, None, None]).flatten(3)

    def _max_pool(self, x: Tensor, **attributes: Any) -> Tensor:
        y: Tensor = OPERATORS["MaxPool"](self._filled(x.clone(), -math.inf), **attributes)
        return self._filled(y, 0)

    def _reduce_mean(self, x: Tensor, axes: Ints, **attributes: Any) -> Tensor:
        if x.ndim == 4 and {axis % 4 for axis in axes} == {2, 3}:
            return self._mean_of_line(x)
        y: Tensor = OPERATORS["ReduceMean"](x, axes, **attributes)
        return y

    def _mean_of_line(self, x: Tensor) -> Tensor:
        """Each column gets the mean of its own line."""
        steps = x.unflatten(3, (self._gaps.shape[1], -1)).mean((2, 4))
        means = self._means @ steps.transpose(1, 2)
        return _widened(means, x.shape[3]).transpose(1, 2)[:, :, None]

    def _attention(self, x: Tensor, **attributes: Any) -> Tensor:
        masked = x.masked_fill(~self._same_line[:, None], -math.inf)
        y: Tensor = OPERATORS["Softmax"](masked, **attributes)
        return y


def _widened(steps: Tensor, columns: int) -> Tensor:
    """Repeats what each step of each strip has for all of that step's columns."""
    count, length, *rest = steps.shape
    return steps[:, :, None].expand(count, length, columns // length, *rest).flatten(1, 2)
