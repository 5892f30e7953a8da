"""The guided filter of He, Sun and Tang (2010), in its fast form: fitted small, and applied large."""

import cv2
import numpy as np

from steadywhite.arrays import Floats


def guided(values: Floats, guide: Floats, spread: float, softness: float) -> Floats:
    """Small h x w x C values at the size of an H x W x 3 guide, and with its edges.

    In each neighbourhood the values are fitted as a linear function of the guide. `spread` is the standard
    deviation of a neighbourhood in cells of `values`. A guide that varies by much less than the root of
    `softness` there is ignored.
    """

    def each_plane(array: Floats, size: tuple[int, ...] | None = None) -> Floats:
        planes = np.moveaxis(array.reshape(*array.shape[:2], -1), -1, 0).astype(np.float32)
        if size is None:
            done = [
                cv2.GaussianBlur(plane, (0, 0), spread, borderType=cv2.BORDER_REFLECT) for plane in planes
            ]
        else:
            done = [cv2.resize(plane, size[1::-1]) for plane in planes]
        return np.stack(done, -1).reshape(*done[0].shape, *array.shape[2:])

    def covariance(first: Floats, second: Floats) -> Floats:
        products = each_plane(first[..., None] * second[..., None, :])
        return products - each_plane(first)[..., None] * each_plane(second)[..., None, :]

    small = np.asarray(cv2.resize(guide, values.shape[1::-1], interpolation=cv2.INTER_AREA), np.float32)
    slopes = np.linalg.solve(covariance(small, small) + softness * np.eye(3), covariance(small, values))
    offsets = each_plane(values) - np.einsum("yxg,yxgc->yxc", each_plane(small), slopes)
    slope, offset = (each_plane(each_plane(part), guide.shape) for part in (slopes, offsets))
    return np.asarray(np.einsum("yxg,yxgc->yxc", guide, slope) + offset)
