"""Run resmem on batches of images. A batch size of 1 is what its documentation shows.

python resmem_baseline.py photos|clips|timeline PATH [BATCH_SIZE]
"""

import sys
from itertools import batched, chain
from pathlib import Path

import torch
from PIL import Image
from resmem import ResMem, transformer

CLIP_POSITIONS = (1 / 6, 3 / 6, 5 / 6)  # as fractions of its length


def convert_bgr_frame(frame):
    return Image.fromarray(frame[..., ::-1])


def read_photo(path):
    yield Image.open(path).convert("RGB")


def read_clip_frames(path):
    import cv2  # not imported for photos, so that it does not count in their time

    video = cv2.VideoCapture(str(path))
    frame_count = video.get(cv2.CAP_PROP_FRAME_COUNT)
    for position in CLIP_POSITIONS:
        video.set(cv2.CAP_PROP_POS_FRAMES, int(position * frame_count))
        _, frame = video.read()
        yield convert_bgr_frame(frame)


def read_timeline_frames(path):
    """Detect the shots with PySceneDetect, then yield one frame a second."""
    import cv2
    import scenedetect

    print(scenedetect.detect(str(path), scenedetect.ContentDetector()))
    video = cv2.VideoCapture(str(path))
    frames_per_second = round(video.get(cv2.CAP_PROP_FPS))
    frame_index = 0
    while video.grab():
        if frame_index % frames_per_second == 0:
            _, frame = video.retrieve()
            yield convert_bgr_frame(frame)
        frame_index += 1


READERS = {"photos": read_photo, "clips": read_clip_frames, "timeline": read_timeline_frames}


@torch.inference_mode()
def main(mode, input_path, batch_size=1):
    model = ResMem(pretrained=True).eval()
    paths = sorted(input_path.iterdir()) if input_path.is_dir() else [input_path]
    images = chain.from_iterable(map(READERS[mode], paths))
    for batch in batched(map(transformer, images), batch_size, strict=False):
        print(*model(torch.stack(batch)).ravel().tolist(), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:]))
