"""The commands and the code that the docs tell a reader to paste."""

import re

from support import REPOSITORY


def commands(page, heading):
    text = (REPOSITORY / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    return re.search(r"(?s)```sh\n(.*?)```", text)[1]


def blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def python_examples(page):
    return "\n".join(blocks(page, "python"))


ON_DOCKER = commands("guides/operator.md", "One machine, with Docker")
COMPARISON = commands("guides/operator.md", "Comparing models")
ON_KUBERNETES = commands("guides/operator.md", "Many machines, with Kubernetes")
IN_HARBOR = commands("guides/operator.md", "Running a task in Harbor")
