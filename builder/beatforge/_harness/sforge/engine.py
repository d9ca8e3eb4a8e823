"""The Docker engine that sforge will use."""

from typing import Any

import docker
import requests

ENGINE_ERRORS = (docker.errors.DockerException, requests.RequestException)


def no_answer(error: Exception) -> str:
    return (
        f"the Docker engine did not answer as expected ({error}). Start it, check that"
        " you may use it, or point DOCKER_HOST at one."
    )


def image_platform(client: Any, tag: str) -> str | None:
    """Return an image's platform, such as linux/amd64, or None if there is no such image."""
    try:
        attributes = client.images.get(tag).attrs
    except docker.errors.ImageNotFound:
        return None
    return f"{attributes['Os']}/{attributes['Architecture']}"
