"""Containers that the engine ends and removes once this process is gone, however it went."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import docker
from docker.models.containers import ContainerCollection

_STDIN = {"stdin": 1, "stream": 1}
_BEING_REMOVED = 409


class _TiedContainers(ContainerCollection):  # type: ignore[misc]
    def create(self, image: str, command: str, **options: Any) -> Any:
        """Its first process lasts as long as its stdin, which is a connection of ours."""
        options |= self.client.options | {"stdin_open": True, "detach": False, "auto_remove": True}
        container = super().create(
            image, ["sh", "-c", f"{command} & exec cat"], stop_signal="SIGKILL", **options
        )
        self.client.ties.callback(_remove, container)
        self.client.ties.enter_context(closing(container.attach_socket(params=_STDIN)))
        return container


class _ClientOfTiedContainers(docker.DockerClient):  # type: ignore[misc]
    def __init__(self, api: Any, ties: ExitStack, options: dict[str, Any]) -> None:
        self.api, self.ties, self.options = api, ties, options

    @property
    def containers(self) -> _TiedContainers:
        return _TiedContainers(client=self)


@contextmanager
def with_tied_containers(client: Any, **options: Any) -> Iterator[Any]:
    """A client like this one, whose new containers get `options` and do not outlast the block."""
    with ExitStack() as ties:
        yield _ClientOfTiedContainers(client.api, ties, options)


def _remove(container: Any) -> None:
    with suppress(docker.errors.NotFound):
        try:
            container.remove(force=True)
        except docker.errors.APIError as error:
            if error.status_code != _BEING_REMOVED:
                raise
            container.wait(condition="removed")
