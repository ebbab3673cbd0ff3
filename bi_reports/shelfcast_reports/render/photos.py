"""The thumbnails that fit on a page that is still small enough to mail."""

import base64
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import pandas as pd

from shelfcast.photos.decoding import thumbnail
from shelfcast_reports.parts import Photo

SIDE = 96
MOST_PHOTOS = 2_500
MOST_BYTES = 3_000_000


def thumbnails(photos: pd.Series) -> tuple[pd.Series, list[str | None]]:
    """For each product that was reached, in the order given, its place among the JPEGs; and those, in base64."""
    photos = photos.dropna()
    places, _ = pd.factorize(photos.map(lambda photo: str(photo.cell)))
    distinct: list[Photo] = photos[~pd.Series(places).duplicated().to_numpy()].head(MOST_PHOTOS).tolist()
    pictures: list[bytes | None] = []
    size = 0
    with ThreadPoolExecutor() as pool:
        for batch in batched(distinct, 100, strict=False):
            pictures += pool.map(lambda photo: thumbnail(photo.cell, photo.folder, SIDE), batch)
            size += len(zlib.compress(b"".join(filter(None, pictures[-len(batch) :])), 1))
            if size > MOST_BYTES:
                break
    reached = pd.Series(places, photos.index)[places < len(pictures)]
    return reached, [base64.b64encode(picture).decode() if picture else None for picture in pictures]
