"""Balance a camera's frames as they arrive: live_camera.py [CAMERA NUMBER]

Without a number it films a sample photo under a lamp that is switched halfway.
"""

import sys

import cv2
from matplotlib import cbook

import steadywhite as sw


def camera_frames(number):
    camera = cv2.VideoCapture(number)
    try:
        while (frame := camera.read()[1]) is not None:
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
    finally:
        camera.release()


def sample_frames():
    photo = cv2.imread(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))[..., ::-1]
    for frame in range(60):
        lamp = (0.9, 0.9, 0.9) if frame < 30 else (0.9, 0.8, 0.65)
        yield (photo[2 * frame : 2 * frame + 360, frame : frame + 440] * lamp).astype("uint8")


if __name__ == "__main__":
    live = sw.LiveBalance()
    for count, frame in enumerate(camera_frames(int(sys.argv[1])) if sys.argv[1:] else sample_frames()):
        balanced = live(frame)  # RGB, of the same size and type: show it, or pass it to a model
        if count % 10 == 0:
            print(f"frame {count}: {live.light.kelvin or 0:.0f} K")
