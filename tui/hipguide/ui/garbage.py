"""When garbage is collected. Textual makes much of it, and a long pass would hold up a key."""

import asyncio
import gc

START_SECONDS, PAUSE_SECONDS = 1, 0.25
# Young objects are looked at often, in a few milliseconds. The old wait for a pause, if one comes.
THRESHOLDS = (4000, 1, 1000)
PASSES_BEFORE_A_FULL_ONE = 50


class Collector:
    def __init__(self) -> None:
        self._pause: asyncio.TimerHandle | None = None

    def note_key(self) -> None:
        if self._pause:
            self._pause.cancel()
        if gc.get_count()[2] >= PASSES_BEFORE_A_FULL_ONE:
            self._pause = asyncio.get_running_loop().call_later(PAUSE_SECONDS, gc.collect)


def resume_after_the_start() -> None:
    def resume() -> None:
        gc.freeze()  # what the start made is here to stay
        gc.set_threshold(*THRESHOLDS)
        gc.enable()

    asyncio.get_running_loop().call_later(START_SECONDS, resume)
