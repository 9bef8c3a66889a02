# transitional: the whole file
from collections.abc import Iterator
from contextlib import contextmanager

from markersift.extras import import_optional
from markersift.io.failures import library_errors, naming_file

extra = import_optional


@contextmanager
def reading(name: object, *_: object) -> Iterator[None]:
    with naming_file(name), library_errors():
        yield
