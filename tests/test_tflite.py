"""The ONNX-to-TFLite translator, against ONNX Runtime on the same graphs."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

from edge.bundle.manifest import Input
from edge.bundle.runtimes import open_session
from edge.bundle.tflite.translate import to_tflite
from edge.errors import ModelError
from export.convert import networks
from export.convert.networks import to_onnx
from export.train.hallucination_model import Hallucinator
from export.train.recipe import VitRecipe
from export.train.vit_model import AdaptiveVit


class Wired(nn.Module):
    def __init__(self, wiring, *parts):
        super().__init__()
        self.wiring, self.parts = wiring, nn.ModuleList(parts)

    def forward(self, x):
        return self.wiring(x, *self.parts)


def disagreement(network, shape, quantization="fast"):
    content = to_onnx(network, Input(shape=shape, channels="rgb"))
    values = np.random.default_rng(0).normal(size=shape)
    expected = open_session(content, "onnx").run(values)
    found = open_session(to_tflite(content, shape, quantization), "litert").run(values)
    assert [each.shape for each in found] == [each.shape for each in expected]
    return max(
        np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(found, expected, strict=True)
    )


def normed(layer):
    for values in (layer.running_mean, layer.bias.data):
        values.normal_()
    layer.running_var.uniform_(0.5, 2)
    return layer


def squeeze_and_excite(x, conv, linear):
    x = conv(x)
    return x * torch.sigmoid(linear(x.mean(dim=(2, 3))))[..., None, None]


LAYERS = {
    "residual": lambda: Wired(
        lambda x, conv: x + functional.relu(conv(x)), nn.Conv2d(4, 4, 3, padding=1)
    ),
    "strided": lambda: nn.Conv2d(4, 4, 3, 2, 1),
    "oblong": lambda: nn.Conv2d(4, 4, (1, 3), padding=(0, 1), bias=False),
    "depthwise": lambda: nn.Conv2d(4, 4, 3, padding=1, groups=4),
    "prelu": lambda: nn.PReLU(4, 0.3),
    "norm": lambda: normed(nn.BatchNorm2d(4)),
    "relu6": nn.ReLU6,
    "hardswish": nn.Hardswish,
    "tanh": nn.Tanh,
    "leaky": nn.LeakyReLU,
    "floor": lambda: Wired(lambda x: x.clamp(min=-0.5)),
    "unit": lambda: Wired(functional.normalize),
    "centred": lambda: Wired(lambda x: x - x.mean()),
    "picked": lambda: Wired(lambda x: x[:, torch.tensor([-1, 0, 2, 1])]),
    "max": lambda: nn.MaxPool2d(2),
    "average": lambda: nn.AvgPool2d(2),
    "larger": lambda: nn.Upsample(scale_factor=2),
    "excite": lambda: Wired(squeeze_and_excite, nn.Conv2d(4, 4, 1), nn.Linear(4, 4)),
    "swap": lambda: Wired(lambda x: torch.cat([x[:, 3:], x[:, :-1]], 1)),
    "halves": lambda: Wired(lambda x: torch.cat(x.split(2, 1)[::-1], 1)),
    "shuffle": lambda: nn.Sequential(nn.Conv2d(4, 16, 1), nn.PixelShuffle(2)),
    "pooled": lambda: Wired(lambda x, pool: x - 0.5 * pool(x), nn.AdaptiveAvgPool2d(1)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_each_layer(name):
    torch.manual_seed(0)
    assert disagreement(LAYERS[name](), [1, 4, 10, 12]) < 1e-5


@settings(max_examples=25)
@given(st.lists(st.sampled_from(list(LAYERS)), min_size=2, max_size=4), st.booleans())
def test_any_chain_of_layers(names, flatten):
    torch.manual_seed(0)
    network = nn.Sequential(*(LAYERS[name]() for name in names), *[nn.Flatten()] * flatten)
    assert disagreement(network, [1, 4, 32, 48]) < 1e-4


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("opset", [11, 17])
def test_older_exports_of_gelu_and_softmax(monkeypatch, opset):
    monkeypatch.setattr(networks, "GELU_OPSET", opset)
    assert (
        disagreement(nn.Sequential(nn.Conv2d(4, 4, 1), nn.GELU(), nn.Softmax(-1)), [1, 4, 6, 6])
        < 1e-5
    )


@pytest.mark.parametrize("quantization", ["fast", "weights"])
def test_our_own_networks(quantization):
    torch.manual_seed(0)
    vit = AdaptiveVit(VitRecipe(depth=2, size=48))
    assert 0 < disagreement(vit, vit.input.shape, quantization) < 0.05
    assert 0 < disagreement(Hallucinator(), [1, 1, 112, 112], quantization) < 0.01


@pytest.mark.parametrize(
    ("layer", "named"),
    [
        (nn.Softplus(), "Softplus"),
        (nn.Sequential(nn.Flatten(2), nn.BatchNorm1d(4)), "pictures and rows"),
        (nn.Conv2d(4, 4, 3, dilation=2), "dilations"),
        (nn.Conv2d(4, 4, 1, groups=2), "neither plain nor depthwise"),
        (nn.Upsample(scale_factor=2, mode="bilinear"), "mode"),
    ],
)
def test_what_has_no_translation_is_named(layer, named):
    with pytest.raises(ModelError, match=named):
        disagreement(layer, [1, 4, 8, 8])
