"""The pinned pretrained weights. A trained model is valid only with these revisions."""

from memorability.features.weights import TENSORS_NAME, FilePart, Weights

SIGLIP = Weights(
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    tensors_sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    licence="Apache-2.0",
)
# Byte ranges of SigLIP's files, so that a job downloads only the tower that it runs.
SIGLIP_PARTS = {
    "header": FilePart(
        file_name=TENSORS_NAME,
        byte_range=range(49_024),
        sha256="167617e55db5fb474d2078c2644c8cf53bc326a7a79b738054dd1f6acdd00777",
    ),
    "text": FilePart(
        file_name=TENSORS_NAME,
        byte_range=range(49_032, 1_129_264_008),
        sha256="3603bc231e76de98d0788015815ef63dc1e893dea80c742c1b8e5e7565a5ff5a",
    ),
    "image": FilePart(
        file_name=TENSORS_NAME,
        byte_range=range(1_129_264_008, 1_500_800_904),
        sha256="18961e504f32bb65c0c1bb0ae3d0b23b7b2d587c733644d3df1be655b4a52fb5",
    ),
    "tokenizer": FilePart(
        file_name="tokenizer.model",
        byte_range=range(4_241_003),
        sha256="61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
    ),
}
RESNET = Weights(
    repository="timm/resnet50.a1_in1k",
    revision="767268603ca0cb0bfe326fa87277f19c419566ef",
    tensors_sha256="773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    licence="Apache-2.0",
)
EFFICIENTNET = Weights(
    repository="timm/efficientnet_b3.ra2_in1k",
    revision="0366a75518620e0f2077789202073759f2d61393",
    tensors_sha256="279d2a53898aa89dab43fd6bd7df9f706aea4cb9cf916223988bbcb8e5850469",
    licence="Apache-2.0",
)
BERT = Weights(
    repository="google-bert/bert-base-uncased",
    revision="86b5e0934494bd15c9632b12f734a8a67f723594",
    tensors_sha256="68d45e234eb4a928074dfd868cead0219ab85354cc53d20e772753c6bb9169d3",
    licence="Apache-2.0",
)
MPNET = Weights(
    repository="sentence-transformers/all-mpnet-base-v2",
    revision="e8c3b32edf5434bc2275fc9bab85f82640a19130",
    tensors_sha256="78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
    licence="Apache-2.0",
)
XCLIP = Weights(
    repository="microsoft/xclip-base-patch32",
    revision="a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
    tensors_sha256="abf286e8cdd0612761c3e42d3a55eca998382dfa67a04a0f3fdcdfa4f150cdbb",
    licence="MIT",
)
