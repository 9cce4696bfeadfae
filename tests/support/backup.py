"""A new farm on a copy of another's store, as after the loss of both Redis and the bucket."""

import contextlib

from tests.support.farm import Farm


@contextlib.contextmanager
def restored_farm(farm):
    s3, copy = farm.s3, farm.s3.new_prefix()
    for key in s3.keys(farm.store):
        if key != "probe":
            s3.put(f"{copy}/{key}", s3.get(f"{farm.store}/{key}"))
    restored = Farm(farm.folder / "restored", s3, store=copy)
    with contextlib.closing(restored):
        yield restored
