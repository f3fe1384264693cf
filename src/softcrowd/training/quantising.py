"""A text encoder whose large matrix products run in 8-bit integers (int8), for CPUs without bfloat16 arithmetic.

Plain rounding would spend the 8 bits on a few channels with huge values. So each channel is first centred, and part of
its spread is moved into the weights (Xiao et al. 2023, SmoothQuant). Both are measured on fixed sentences, and each
token is then rounded on a scale of its own, so no item's features depend on the statistics of the others.
"""

import copy
from collections import defaultdict
from typing import Any
from weakref import WeakKeyDictionary

import torch

_TO_MEASURE = (
    "The kettle stopped working after 3 days, and nobody answered my e-mails. Would I buy it again? Never!",
    "Shares rose 4.5% to $31.20 on Tuesday, the company said in a statement.",
    "lol that was sooo good :) thanks @you #weekend",
    "She walked slowly through the old town while it rained, thinking about what he had told her.",
)
_TO_CHECK = "Two of the twelve patients (both over 60) reported mild headaches, but why did the trial end so early?"
_MOST_ERROR = 0.2  # beside the spread of the states over the tokens; a model that rounds worse stays in float32
_LEAST_WIDTH = 256  # in a narrower layer, rounding the input costs more than the product gains
_TOP_WEIGHT = 63  # seven bits: without VNNI instructions, sums of products with full 8-bit weights overflow
_TOP_INPUT, _ZERO_INPUT = 127, 128
_TINY = 1e-12
_made: WeakKeyDictionary[torch.nn.Module, torch.nn.Module | None] = WeakKeyDictionary()


class _Int8Linear(torch.nn.Module):
    """Stands in for ``layer``, whose inputs are like the rows of ``usual``."""

    def __init__(self, layer: torch.nn.Linear, usual: torch.Tensor) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias  # some models look at these
        centre, spread = usual.mean(dim=0), usual.std(dim=0, correction=0)
        spread += spread.mean() / 2 + _TINY  # a few sentences miss some of what a channel can do
        moved = (spread / (layer.weight.square().mean(dim=0).sqrt() + _TINY)).sqrt()
        self._gain, self._shift = 1 / moved, -centre / moved
        self._offset = layer(centre)
        weights = layer.weight * moved
        self._steps = weights.abs().amax(dim=1) / _TOP_WEIGHT + _TINY
        self._zeros = torch.zeros(len(weights), dtype=torch.long)
        self._packed = torch.ops.onednn.qlinear_prepack((weights / self._steps[:, None]).round().to(torch.int8), None)

    def forward(self, given: torch.Tensor) -> torch.Tensor:
        even = torch.addcmul(self._shift, given, self._gain)
        step = torch.maximum(even.amax(dim=-1, keepdim=True), -even.amin(dim=-1, keepdim=True)) / _TOP_INPUT + _TINY
        rounded = even.mul_(1 / step).add_(_ZERO_INPUT + 0.5).to(torch.uint8)
        weights = self._packed, self._steps, self._zeros
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO_INPUT, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._offset, product, step, out=product)


def in_int8(network: Any, tokenizer: Any) -> Any:
    """A twin of the ``network`` that shares its weights, or the network itself if int8 does not suit it."""
    if network not in _made:
        try:
            with torch.inference_mode():
                _made[network] = _checked_twin(network, tokenizer)
        except (RuntimeError, AttributeError, TypeError):  # torch does not promise these operations on every build
            _made[network] = None
    twin = _made[network]
    return network if twin is None else twin


def _checked_twin(network: Any, tokenizer: Any) -> Any:
    def states(model: Any, text: str) -> torch.Tensor:
        return model(**tokenizer(text, truncation=True, return_tensors="pt")).last_hidden_state[0]

    layers = {module: name for name, module in network.named_modules() if _is_wide_layer(module)}
    if not layers:
        return None
    seen = defaultdict(list)
    hooks = [layer.register_forward_pre_hook(lambda one, given: seen[one].append(given[0])) for layer in layers]
    try:
        for text in _TO_MEASURE:
            states(network, text)
    finally:
        for hook in hooks:
            hook.remove()
    twin = copy.deepcopy(network, {id(weights): weights for weights in network.parameters()})
    for layer, inputs in seen.items():
        usual = torch.cat([given.reshape(-1, layer.in_features) for given in inputs])
        parent, _, name = layers[layer].rpartition(".")
        setattr(twin.get_submodule(parent), name, _Int8Linear(layer, usual))
    exact = states(network, _TO_CHECK)
    error = ((states(twin, _TO_CHECK) - exact) / (exact.std(dim=0) + _TINY)).square().mean().sqrt()
    return twin if error <= _MOST_ERROR else None


def _is_wide_layer(module: torch.nn.Module) -> bool:
    return type(module) is torch.nn.Linear and min(module.in_features, module.out_features) >= _LEAST_WIDTH
