"""How a long computation tells its caller where it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float], None]
"""Called with the share of the work that is done, from 0 to 1. An exception from it ends the work."""

# A log gets a line for each tenth of the work, unless the work is over too soon for anyone to wonder.
_LOGGED_PARTS = 10
_QUIET_SECONDS = 5


def silent(share: float) -> None:
    """Report to nobody."""


def part(progress: Progress, index: int, count: int) -> Progress:
    """The progress of one of `count` equal parts."""
    return lambda share: progress((index + share) / count)


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Progress]:
    """Show progress and the time left on standard error: as a bar on a terminal, and as lines in a log.

    The bar appears at the first report, so that nothing is shown for work that is refused before it starts.
    """
    if not shown:
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    title_bar_and_share = bars.Progress.get_default_columns()[:-1]
    time_left = bars.TimeRemainingColumn(elapsed_when_finished=True)
    bar = bars.Progress(*title_bar_and_share, time_left, console=console, speed_estimate_period=float("inf"))
    task = bar.add_task(title, total=1, start=False)
    state = bar.tasks[0]
    logged_parts = 0

    def report(share: float) -> None:
        nonlocal logged_parts
        if not state.started:
            bar.start()
            bar.start_task(task)
        bar.update(task, completed=share)
        elapsed = state.elapsed or 0
        parts = int(_LOGGED_PARTS * share)
        if not console.is_terminal and logged_parts < parts < _LOGGED_PARTS and elapsed > _QUIET_SECONDS:
            logged_parts = parts
            console.print(f"{title}: {share:.0%}, about {elapsed * (1 - share) / share:.0f} s left")

    try:
        yield report
        bar.update(task, completed=1)
    finally:
        if state.started:
            bar.stop()
