"""The networks, and their tensors as the detector reads them (analysis/lung/network.h)."""

from dataclasses import dataclass

import torch
from examples import LEVELS
from torch import Tensor, nn


@dataclass(frozen=True)
class Layout:
    """A tower for each level. Its convolutions have no padding, and the last leaves one voxel."""

    side: int
    layers: tuple[tuple[int, int, int], ...]  # Channels, kernel side, stride.
    hidden: int


SCREEN = Layout(15, ((16, 3, 2), (16, 3, 1), (32, 3, 1), (32, 3, 1)), 32)
JUDGE = Layout(21, ((16, 3, 1), (16, 3, 1), (48, 3, 2), (64, 3, 1), (64, 3, 1), (64, 3, 1), (64, 2, 1)), 64)


class Layer(nn.Module):
    def __init__(self, inputs: int, channels: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.convolution = nn.Conv3d(inputs, channels, kernel, stride, bias=False)
        self.norm = nn.BatchNorm3d(channels)

    def forward(self, voxels: Tensor) -> Tensor:
        return torch.relu(self.norm(self.convolution(voxels)))

    def tensors(self) -> dict[str, Tensor]:
        """With the normalisation folded in. Weights are [output, z, y, x, input]."""
        norm = self.norm
        assert norm.running_mean is not None
        assert norm.running_var is not None
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        return {
            "weight": self.convolution.weight.permute(0, 2, 3, 4, 1) * gain.view(-1, 1, 1, 1, 1),
            "bias": norm.bias - gain * norm.running_mean,
            "stride": torch.tensor([float(self.convolution.stride[0])]),
        }


class Network(nn.Module):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.side = layout.side
        inputs = [1] + [channels for channels, _, _ in layout.layers]
        self.layers = [
            [Layer(n, *layer) for n, layer in zip(inputs, layout.layers, strict=False)] for _ in range(LEVELS)
        ]
        self.towers = nn.ModuleList(nn.Sequential(*layers) for layers in self.layers)
        self.hidden, self.output = nn.Linear(LEVELS * inputs[-1], layout.hidden), nn.Linear(layout.hidden, 1)
        self.dropout = nn.Dropout(0.2)

    def forward(self, levels: list[Tensor]) -> Tensor:
        """The log-odds of a nodule."""
        device = levels[0].device.type
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            outputs = [tower(patches).flatten(1) for tower, patches in zip(self.towers, levels, strict=True)]
        log_odds: Tensor = self.output(self.hidden(self.dropout(torch.cat(outputs, 1).float())).relu())
        return log_odds[:, 0]

    def tensors(self, name: str) -> dict[str, Tensor]:
        named = {
            f"{name}.tower{level}.{index}.{part}": tensor
            for level, layers in enumerate(self.layers)
            for index, layer in enumerate(layers)
            for part, tensor in layer.tensors().items()
        }
        for index, dense in enumerate((self.hidden, self.output)):
            named[f"{name}.head.{index}.weight"] = dense.weight[:, None, None, None, :]
            named[f"{name}.head.{index}.bias"] = dense.bias
            named[f"{name}.head.{index}.stride"] = torch.ones(1)
        # The towers were trained on weights of this precision, and it halves the file.
        rounded = {key: tensor.bfloat16() if key.endswith("weight") else tensor for key, tensor in named.items()}
        return {key: tensor.detach().cpu().contiguous() for key, tensor in rounded.items()}
