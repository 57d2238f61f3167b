from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

Report = Callable[[int, int], object]
Bar = Callable[[int, int | None], object]  # a `Report` whose total may be unknown


@contextmanager
def progress_bar(title: str, shown: bool, transient: bool = False) -> Iterator[Bar | None]:
    """A `report(done, total)` whose bar appears on standard error at its first call, or None."""
    if not shown:
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    bar = Progress(
        *columns, console=Console(stderr=True), transient=transient, redirect_stdout=False
    )
    task = bar.add_task(title, total=None)
    with ExitStack() as stack:

        def report(done: int, total: int | None) -> None:
            bar.update(task, completed=done, total=total)
            if not bar.live.is_started:
                stack.enter_context(bar)

        yield report
