"""What the judge, the kit and the builder must agree on. It ships in both payloads.

All of it is private to beatforge: any release may change it.
"""

__all__: list[str] = []
