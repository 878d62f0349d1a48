"""The dimensions of SigLIP 2 base, which building its graphs and running them both use."""

import numpy as np

HIDDEN_SIZE = 768  # also the length of an output vector
HEAD_COUNT = 12
HEAD_SIZE = HIDDEN_SIZE // HEAD_COUNT
LAYER_COUNT = 12
PATCH_SIZE_PX = 16
TEXT_TOKEN_COUNT = 64
TOKEN_EMBEDDING_DTYPE = np.dtype(np.float16)  # in the encoder cache
