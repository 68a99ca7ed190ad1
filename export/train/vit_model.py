"""ViT-Tiny, frozen, with the adapters and feature noise of Huang and others (ViTAF, ECCV 2022)."""

from __future__ import annotations

import itertools

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from edge.bundle.manifest import Input
from edge.errors import ModelError
from export.train.recipe import VitRecipe

REPO = "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k"
REVISION = "7d3afdd0cf93ad84d986eb2d6bcc5812ebd0b106"

WIDTH, HEADS, PATCH, PRETRAINED_GRID = 192, 3, 16, 14
BOTTLENECK = 64
FEATURES = 128
# About that of ImageNet's pictures. The floor keeps a blank frame's noise from being magnified.
CONTRAST, NOISE_VARIANCE = 0.5, 0.004


class EnsembleAdapter(nn.Module):
    """K bottlenecks summed onto a skip connection. Side by side they are one wider bottleneck."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count
        self.down = nn.Linear(WIDTH, count * BOTTLENECK)
        self.up = nn.Linear(count * BOTTLENECK, WIDTH)
        # Near zero, so that training starts from the pretrained network.
        nn.init.normal_(self.up.weight, std=1e-3)
        nn.init.zeros_(self.up.bias)
        self.likeness = torch.zeros(())

    def forward(self, x: Tensor) -> Tensor:
        hidden = functional.gelu(self.down(x))
        if self.training:
            # A few tokens of each picture estimate the loss well, at a fraction of its cost.
            self.likeness = self._likeness(hidden[:, ::8])
        adapted: Tensor = x + self.up(hidden)
        return adapted

    def _likeness(self, hidden: Tensor) -> Tensor:
        parts = zip(hidden.chunk(self.count, -1), self.up.weight.chunk(self.count, 1), strict=True)
        pairs = itertools.combinations(itertools.starmap(functional.linear, parts), 2)
        cosines = (functional.cosine_similarity(*pair, dim=-1).square().mean() for pair in pairs)
        return sum(cosines, torch.zeros(()))


class FeatureNoise(nn.Module):
    """The feature-wise transformation (FWT): another camera, imagined. In training only."""

    def __init__(self) -> None:
        super().__init__()
        self.spreads = nn.Parameter(
            torch.tensor([0.3, 0.5]).reshape(2, 1, 1, 1).repeat(1, 1, 1, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        scale, shift = torch.randn(2, len(x), 1, WIDTH) * functional.softplus(self.spreads, 100)
        # Measured against each channel's own spread: ViT-Tiny's activations are so small that an
        # absolute shift of 0.5 drowns them.
        spread = x.detach()[:, ::8].std(dim=(0, 1))
        noisy: Tensor = x * (1 + scale).to(x.dtype) + (shift * spread).to(x.dtype)
        return noisy


class Block(nn.Module):
    """Its frozen parts are named as timm names them, so that the published weights load."""

    def __init__(self, recipe: VitRecipe) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(WIDTH, 3 * WIDTH), "proj": nn.Linear(WIDTH, WIDTH)}
        )
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(WIDTH, 4 * WIDTH), "fc2": nn.Linear(4 * WIDTH, WIDTH)}
        )
        self.attn_adapter, self.mlp_adapter = (
            EnsembleAdapter(recipe.adapters) if recipe.adapters else nn.Identity() for _ in range(2)
        )
        self.fwt = FeatureNoise() if recipe.fwt else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.attn["qkv"](self.norm1(x)).unflatten(-1, (3, HEADS, WIDTH // HEADS))
        query, key, value = qkv.permute(2, 0, 3, 1, 4)
        # For 50 tokens on a CPU, this trains several times faster than torch's fused attention.
        attended = (query @ key.transpose(2, 3) / (WIDTH // HEADS) ** 0.5).softmax(-1) @ value
        x = x + self.attn_adapter(self.attn["proj"](attended.transpose(1, 2).flatten(2)))
        hidden = functional.gelu(self.mlp["fc1"](self.norm2(x)))
        result: Tensor = x + self.fwt(self.mlp_adapter(self.mlp["fc2"](hidden)))
        return result


class AdaptiveVit(nn.Module):
    """A wide crop in. Out come the log odds that it is live, and the features that a site tunes."""

    def __init__(self, recipe: VitRecipe) -> None:
        super().__init__()
        self.input = Input(shape=[1, 3, recipe.size, recipe.size], channels="rgb", low=-1.0)
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, WIDTH, PATCH, PATCH)})
        self.cls_token = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.pos_embed = nn.Parameter(torch.zeros(1, 1 + (recipe.size // PATCH) ** 2, WIDTH))
        self.blocks = nn.Sequential(*(Block(recipe) for _ in range(recipe.depth)))
        self.head_norm = nn.LayerNorm(WIDTH)
        self.head = nn.Sequential(nn.Linear(2 * WIDTH, FEATURES), nn.GELU(), nn.Linear(FEATURES, 1))
        self.cover_head = nn.Linear(WIDTH, 1)
        self.whiten = nn.Linear(2 * WIDTH, 2 * WIDTH)
        self.unfreeze("head", "adapter", "fwt")

    def unfreeze(self, *parts: str) -> None:
        """Only parameters with one of these words in their name will learn."""
        for name, parameter in self.named_parameters():
            parameter.requires_grad = any(part in name for part in parts)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        features = _pooled(self._tokens(pictures))
        return self.head(features), self.whiten(features)

    def odds_with_cover(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """For training: the odds of "live", and of each patch lying on a screen or a sheet."""
        tokens = self._tokens(pictures)
        return self.head(_pooled(tokens))[:, 0], self.cover_head(tokens[:, 1:])[..., 0]

    def _tokens(self, pictures: Tensor) -> Tensor:
        patches = self.patch_embed["proj"](_evened(pictures)).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.cls_token.expand(len(pictures), -1, -1), patches], dim=1)
        normed: Tensor = self.head_norm(self.blocks(tokens + self.pos_embed))
        return normed

    def cosine_loss(self) -> Tensor:
        """How alike the outputs within each ensemble were, in the last training pass."""
        found = [part.likeness for part in self.modules() if isinstance(part, EnsembleAdapter)]
        return torch.stack(found).mean() if found else torch.zeros(())


def _evened(pictures: Tensor) -> Tensor:
    """One brightness and contrast for all, since on some cameras they alone give the label away."""
    centred = pictures - pictures.mean(dim=(1, 2, 3), keepdim=True)
    variance = centred.square().mean(dim=(1, 2, 3), keepdim=True)
    return centred * (CONTRAST * (variance + NOISE_VARIANCE).rsqrt())


def _pooled(tokens: Tensor) -> Tensor:
    """Half-way up the network, the class token has not yet gathered the whole picture."""
    return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)


def pretrained_vit(recipe: VitRecipe) -> AdaptiveVit:
    try:
        weights = load_file(hf_hub_download(REPO, "model.safetensors", revision=REVISION))
    except OSError as error:
        raise ModelError(f"Cannot download {REPO} from Hugging Face. Check the network.") from error
    token, grid = weights["pos_embed"].split_with_sizes([1, PRETRAINED_GRID**2], dim=1)
    grid = grid.transpose(1, 2).reshape(1, WIDTH, PRETRAINED_GRID, PRETRAINED_GRID)
    grid = functional.interpolate(grid, recipe.size // PATCH, mode="bicubic", antialias=True)
    weights["pos_embed"] = torch.cat([token, grid.flatten(2).transpose(1, 2)], dim=1)
    model = AdaptiveVit(recipe)
    frozen = {name for name, p in model.named_parameters() if not p.requires_grad}
    model.load_state_dict({name: weights[name] for name in frozen & set(weights)}, strict=False)
    return model
