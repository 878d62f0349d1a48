"""Reading and validating model.json."""

from pathlib import Path

import msgspec

from memorability.errors import ModelError
from memorability.features.extractor import EXTRACTORS
from memorability.model.directory import MANIFEST_NAME, MAX_MANIFEST_BYTES, check_model_size
from memorability.model.manifest import FORMAT_VERSION, Manifest, compute_sha256
from memorability.storage.versioned_json import DamagedJsonError, decode_versioned_json

_LABEL_HASH_LENGTH = 12


def read_manifest(model_directory: Path) -> Manifest:
    """Return the manifest, or raise `ModelError` if it is missing, damaged or too new."""
    path = model_directory / MANIFEST_NAME
    if not path.is_file():
        raise ModelError(f"{model_directory} is not a model directory: it has no {MANIFEST_NAME}.")
    check_model_size([path], MAX_MANIFEST_BYTES)

    try:
        manifest = decode_versioned_json(
            path.read_bytes(),
            Manifest,
            max_version=FORMAT_VERSION,
            location=path,
            error_type=ModelError,
        )
    except DamagedJsonError as error:
        raise ModelError(f"{path} is damaged ({error}). Copy or train it again.") from None

    _check_extractor_versions(manifest, path)
    _check_references(manifest, path)
    return manifest


def compute_model_label(manifest: Manifest) -> str:
    """Return NAME@HASH, which identifies the model in rows."""
    digest = compute_sha256(msgspec.json.encode(manifest))
    return f"{manifest.name}@{digest[:_LABEL_HASH_LENGTH]}"


def _check_extractor_versions(manifest: Manifest, path: Path) -> None:
    for name, version in manifest.extractors.items():
        if name not in EXTRACTORS or EXTRACTORS[name].version != version:
            raise ModelError(
                f"{path} needs extractor {name} at version {version}, which this release lacks. "
                "Upgrade memorability."
            )


def _check_references(manifest: Manifest, path: Path) -> None:
    """Check that every file name and member index refers to an entry of the manifest."""
    file_names = set()
    member_indices = set()
    for member in manifest.members:
        file_names.add(member.file)
        for member_input in member.inputs:
            if member_input.vocabulary:
                file_names.add(member_input.vocabulary)
    for head in manifest.heads:
        file_names.add(head.file)
        member_indices.update(head.members)

    unknown_files = file_names - manifest.files.keys()
    unknown_members = member_indices - set(range(len(manifest.members)))
    if unknown_files or unknown_members:
        raise ModelError(f"{path} is damaged: it refers to files or members that it does not list.")
