"""ViTAF's parts, and the loop that trains them."""

import numpy as np
import pytest
import torch

from export.train import loop
from export.train.recipe import VitRecipe
from export.train.vit_model import WIDTH, AdaptiveVit, EnsembleAdapter


def small(**settings):
    torch.manual_seed(0)
    return AdaptiveVit(VitRecipe(depth=2, size=48, **settings))


def test_only_the_head_adapters_and_fwt_learn():
    learning = [name for name, p in small().named_parameters() if p.requires_grad]
    assert {name.split(".")[2] for name in learning if name.startswith("blocks")} == {
        "attn_adapter",
        "mlp_adapter",
        "fwt",
    }
    assert {name.split(".")[0] for name in learning} == {
        "blocks",
        "head",
        "head_norm",
        "cover_head",
    }


@pytest.mark.parametrize("fwt", [True, False])
def test_feature_noise_acts_in_training_only(fwt):
    model, pictures = small(fwt=fwt), torch.randn(4, 3, 48, 48)
    assert torch.equal(model(pictures)[0], model(pictures)[0]) is not fwt
    assert torch.equal(model.eval()(pictures)[0], model(pictures)[0])


def test_an_adapter_starts_near_the_identity_and_its_loss_finds_twins():
    torch.manual_seed(0)
    adapter, tokens = EnsembleAdapter(2), torch.randn(2, 10, WIDTH)
    assert torch.allclose(adapter(tokens), tokens, atol=0.02)
    assert adapter.likeness < 0.05
    with torch.no_grad():
        for weights in (adapter.down.weight, adapter.down.bias, adapter.up.weight.T):
            weights[64:] = weights[:64]
    adapter(tokens)
    assert adapter.likeness.item() == pytest.approx(1, abs=1e-3)


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 2)

    def train(name, steps_before_the_cut):
        model, allowed = small(), iter(range(steps_before_the_cut))

        def loss(rng):
            next(allowed)
            pictures = torch.from_numpy(rng.standard_normal((2, 3, 48, 48), np.float32))
            return model(pictures)[0].square().mean()

        loop.fit(model, loss, 6, 1e-2, tmp_path / name)
        return torch.nn.utils.parameters_to_vector(model.parameters())

    with pytest.raises(StopIteration):
        train("cut", 3)
    assert torch.equal(train("cut", 4), train("whole", 6))
    assert not torch.equal(
        train("whole", 0), torch.nn.utils.parameters_to_vector(small().parameters())
    )
