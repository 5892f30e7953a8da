"""Load the model and compile the correction on another thread, while a process decodes its first photo."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from threading import Thread

from steadywhite._kernels.bands import thread_count
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.task import Task

_photos_begun = count()


@contextmanager
def preparing(task: Task, settings: Settings) -> Iterator[None]:
    def prepare() -> None:
        # Whatever fails here fails again where it is needed, and is told there.
        with suppress(Exception):
            if settings.method == "auto" and not (settings.gives_light or task.decision):
                from steadywhite.model_files import load_model

                load_model(None, "auto")

    def compile_correction() -> None:
        with suppress(Exception):
            if task.target is not None:
                from steadywhite.correction.warming import warm_up

                warm_up()

    is_first = next(_photos_begun) == 0 and thread_count() > 1
    threads = [Thread(target=work) for work in (prepare, compile_correction)] if is_first else []
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        for thread in threads:
            thread.join()
