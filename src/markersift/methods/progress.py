"""How a long computation tells its caller where it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

Progress = Callable[[float], None]
"""Called with the share of the work that is done, from 0 to 1."""


def silent(share: float) -> None:
    """Report to nobody."""


def part(progress: Progress, index: int, count: int) -> Progress:
    """The progress of one of `count` equal parts."""
    return lambda share: progress((index + share) / count)


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Progress]:
    """Show progress and the time left on standard error: as a bar on a terminal, and in a log as a line a tenth."""
    if not shown:
        yield silent
        return
    console, tenths = Console(stderr=True), [0]
    columns = (*bars.Progress.get_default_columns()[:3], bars.TimeRemainingColumn(elapsed_when_finished=True))
    with bars.Progress(*columns, console=console, speed_estimate_period=1e9) as bar:
        task = bar.add_task(title, total=1)

        def report(share: float) -> None:
            bar.update(task, completed=share)
            elapsed = bar.tasks[0].elapsed or 0
            if not console.is_terminal and tenths[-1] < int(10 * share) < 10 and elapsed > 5:
                tenths.append(int(10 * share))
                console.print(f"{title}: {share:.0%}, about {elapsed * (1 - share) / share:.0f} s left")

        yield report
        bar.update(task, completed=1)
