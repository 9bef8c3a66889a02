"""Which scans are read: survey spectra of one polarity. The same m/z is another ion in the other polarity."""

from collections import defaultdict
from collections.abc import Iterator

from markersift.errors import InputError
from markersift.io.context import ReadContext
from markersift.io.spectra.files import SpectrumFile
from markersift.io.spectra.spectrum import NEGATIVE, POSITIVE, OtherScan, Spectrum
from markersift.prose import examples

_POLARITIES = (POSITIVE, NEGATIVE)


class ScanSelection:
    """Passes the scans of one file after another, and remembers what it left out.

    The polarity is chosen by the option `quantity`, so a model asks the same of new spectra.
    """

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._wanted = _wanted_polarity(context)
        self._first_file_by_polarity: dict[str, str] = {}
        self._left_out: dict[str, dict[str, None]] = defaultdict(dict)  # By kind, the files in order.

    @property
    def polarity(self) -> str | None:
        """That of the scans that were kept, if any of them states it."""
        return next(iter(self._first_file_by_polarity), None)

    def kept(self, file: SpectrumFile) -> Iterator[Spectrum]:
        """A file's survey spectra. One that states no polarity goes with either."""
        for scan in file.scans:
            if isinstance(scan, OtherScan):
                self._left_out[scan.kind][file.name] = None
            elif scan.polarity is None:
                yield scan
            elif self._wanted in (None, scan.polarity):
                self._first_file_by_polarity.setdefault(scan.polarity, file.name)
                self._require_one_polarity(file.name)
                yield scan
            else:
                self._left_out[f"{scan.polarity} scans"][file.name] = None

    def left_out_of(self, name: str) -> bool:
        """Whether any scan of a file was left out."""
        return any(name in files for files in self._left_out.values())

    def note(self) -> None:
        """Say what was read and what was not."""
        if self.polarity is not None:
            if self._wanted is not None:
                self._context.use("quantity")
            self._context.note(f"Read the {self.polarity} scans.", "quantity", self.polarity)
        for kind, files in self._left_out.items():
            self._context.note(f"Left out the {kind} in {examples(files)}.")

    def refuse_left_out(self) -> None:
        """Where no spectrum remains, name what there was instead."""
        if not self._left_out:
            return
        complaint = f"It holds only {' and '.join(self._left_out)}, and no"
        if self._wanted is None:
            raise InputError(f"{complaint} survey (MS1) spectrum.")
        reason = "" if self._context.options.quantity else " The training spectra were of that polarity."
        raise InputError(f"{complaint} {self._wanted} survey (MS1) spectrum.{reason}", option="quantity")

    def _require_one_polarity(self, name: str) -> None:
        if len(self._first_file_by_polarity) < len(_POLARITIES):
            return
        (first, first_file), (second, _) = self._first_file_by_polarity.items()
        complaint = f"It has {second} scans, but '{first_file}' has {first} ones."
        if first_file == name:
            complaint = "It has both positive and negative scans."
        raise InputError(
            f"{complaint} They show different ions, so give --quantity positive or --quantity negative.",
            option="quantity",
            choices=_POLARITIES,
        )


def _wanted_polarity(context: ReadContext) -> str | None:
    given = context.options.quantity
    if given is None:
        trained = None if context.expected is None else context.expected.provenance.quantity
        return trained if trained in _POLARITIES else None
    # Any other quantity is left unused, which is an error unless it is another table's.
    return given.lower() if given.lower() in _POLARITIES else None
