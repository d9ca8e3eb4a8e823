"""Tiny packages for an index of the tests' own."""

import zipfile


def write_wheel(index, name, version, module, needs=""):
    stem = f"{name.replace('-', '_')}-{version}"
    files = {
        f"{module}.py": f"NAME = {version!r}",
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        + (needs and f"Requires-Dist: {needs}\n"),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{stem}.dist-info/RECORD": "",
    }
    (index / name).mkdir(parents=True, exist_ok=True)
    written = index / name / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(written, "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return written
