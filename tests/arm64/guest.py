"""Debian 12 for arm64 in a virtual machine, with its own kernel, cgroup v2 and no network."""

import compileall
import shutil
import subprocess
import sys
import tempfile

from e2e.engine import cached
from e2e.tools import write_script
from support import run

WHEELS = (
    *("--only-binary=:all:", "--python-version=3.11", "--platform=manylinux2014_aarch64"),
    *(f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 37)),
)
_PACKAGES = "python3,python-is-python3,libseccomp2,libgomp1,iproute2,linux-image-cloud-arm64"
_INIT = """
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
mkdir -p /proc /sys /dev /tmp; chmod 1777 /tmp
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mkdir /dev/shm; mount -t tmpfs tmpfs /dev/shm; mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo +memory > /sys/fs/cgroup/cgroup.subtree_control
ldconfig; ip link set lo up
for job in /jobs/*; do echo "@@@ ${job##*/}"; $job 2>&1 </dev/null | cat; done
echo "@@@ end"
"""


def _debian():
    """Its packages are only unpacked, which takes no arm64 program."""
    root = cached("bookworm-arm64")
    if not (root / "kernel").exists():
        shutil.rmtree(root, ignore_errors=True)
        options = "--foreign", "--arch=arm64", "--variant=minbase", "--no-merged-usr"
        run("debootstrap", *options, f"--include={_PACKAGES}", "bookworm", root)
        for package in root.glob("var/cache/apt/archives/*.deb"):
            run("dpkg-deb", "--extract", package, root)
        for unused in ("var", "lib/modules", "usr/share/doc", "usr/share/locale"):
            shutil.rmtree(root / unused)
        compileall.compile_dir(root / "usr/lib/python3.11", quiet=2)
        next(root.glob("boot/vmlinuz-*")).rename(root / "kernel")
    return root


def install(pins, root):
    target = root / "usr/local/lib/python3.11/dist-packages"
    run(sys.executable, "-m", "pip", "install", *WHEELS, "--target", target, *pins)


def run_jobs(root, jobs):
    """Boot with the files of `root` added. Returns what each shell script printed, by name."""
    write_script(root / "init", _INIT)
    for name, script in jobs.items():
        write_script(root / "jobs" / name, script)
    with tempfile.NamedTemporaryFile() as disk:
        for folder in (_debian(), root):
            pack = "find . | cpio --create --format=newc --quiet"
            subprocess.run(pack, shell=True, cwd=folder, stdout=disk, check=True)
        console = run(
            *("qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72", "-smp", 2),
            *("-m", "4G", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot"),
            *("-kernel", _debian() / "kernel", "-initrd", disk.name),
            *("-append", "console=ttyAMA0 loglevel=0 panic=-1"),
            timeout=3600,
        ).stdout
    printed = dict(part.split("\n", 1) for part in console.split("@@@ ")[1:])
    assert "end" in printed, console
    return printed
