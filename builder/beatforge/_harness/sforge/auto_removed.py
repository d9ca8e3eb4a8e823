"""Containers that the engine ends and removes once this process is gone, however it went."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import docker
from docker.models.containers import ContainerCollection

_STDIN = {"stdin": 1, "stream": 1}
_BEING_REMOVED = 409


class _AutoRemovedContainers(ContainerCollection):  # type: ignore[misc]
    def create(self, image: str, command: str, **options: Any) -> Any:
        """Create a container that stops when our connection to its stdin closes."""
        options |= self.client.options | {"stdin_open": True, "detach": False, "auto_remove": True}
        container = super().create(
            image, ["sh", "-c", f"{command} & exec cat"], stop_signal="SIGKILL", **options
        )
        self.client.ties.callback(_remove, container)
        self.client.ties.enter_context(closing(container.attach_socket(params=_STDIN)))
        return container


class _AutoRemovingClient(docker.DockerClient):  # type: ignore[misc]
    def __init__(self, api: Any, ties: ExitStack, options: dict[str, Any]) -> None:
        self.api, self.ties, self.options = api, ties, options

    @property
    def containers(self) -> _AutoRemovedContainers:
        return _AutoRemovedContainers(client=self)


@contextmanager
def auto_removed_containers(client: Any, **options: Any) -> Iterator[Any]:
    """Yield a Docker client whose new containers get `options`, and are removed after the block."""
    with ExitStack() as ties:
        yield _AutoRemovingClient(client.api, ties, options)


def _remove(container: Any) -> None:
    with suppress(docker.errors.NotFound):
        try:
            container.remove(force=True)
        except docker.errors.APIError as error:
            if error.status_code != _BEING_REMOVED:
                raise
            container.wait(condition="removed")
