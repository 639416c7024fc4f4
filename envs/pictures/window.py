"""The window of the `human` render mode."""

import logging
import os
import time
from collections.abc import Callable

from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.support.extras import from_render_extra

_NO_SCREEN = ("dummy", "offscreen")  # the drivers that SDL falls back on
_POLL_SECONDS = 0.02


class Window:
    """It holds nothing of pygame's, so an environment that has one can still be copied and pickled."""

    def __init__(self, title: str, frames_a_second: float) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SIGTERM would close only the window
        from_render_extra("pygame")
        self._title, self._pause = title, 1 / frames_a_second
        self._opened = self._dismissed = False
        self._due = 0.0

    def show(self, draw: Callable[[], Pixels]) -> None:
        """Does nothing if there is no display, or once the user has closed the window."""
        if self._dismissed:
            return
        import pygame

        if not self._open():
            logging.getLogger("gamenight").warning(
                'there is no display, so render_mode="human" shows nothing'
            )
            self._dismiss()
            return
        pixels = draw()
        while True:
            if any(event.type == pygame.QUIT for event in pygame.event.get()):
                self._dismiss()
                return
            if time.monotonic() >= self._due:
                break
            time.sleep(_POLL_SECONDS)
        size = pixels.shape[1], pixels.shape[0]
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != size:
            screen = pygame.display.set_mode(size)
        pygame.display.set_caption(self._title)
        screen.blit(pygame.image.frombuffer(pixels.tobytes(), size, "RGB"), (0, 0))
        pygame.display.flip()
        self._due = time.monotonic() + self._pause

    def close(self) -> None:
        if self._opened:
            import pygame

            pygame.display.quit()
        self._opened = False

    def _open(self) -> bool:
        import pygame

        try:
            pygame.display.init()
        except pygame.error:
            return False
        self._opened = True
        return pygame.display.get_driver() not in _NO_SCREEN

    def _dismiss(self) -> None:
        self.close()
        self._dismissed = True
