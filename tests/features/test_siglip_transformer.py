"""The 8-bit quantisation of SigLIP's weights."""

import numpy as np

from memorability.features.siglip_transformer import quantise_per_channel


def test_adjacent_products_fit_in_16_bits():
    """Without VNNI, x86 adds each pair of adjacent products in a 16-bit integer."""
    rng = np.random.default_rng(0)
    weight_levels, _ = quantise_per_channel(rng.normal(size=(768, 256)))
    input_levels = np.clip(128 + 30 * rng.normal(size=(81, 768, 1)), 0, 255)

    products = input_levels * weight_levels
    pair_sums = products[:, ::2] + products[:, 1::2]

    overflow_fraction = (np.abs(pair_sums) >= 2**15).mean()
    assert overflow_fraction < 1e-6
