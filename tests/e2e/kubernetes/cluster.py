"""One node of Kubernetes, in namespaces of its own, with no route out."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from beatjudge._isolation import kernel, namespaces
from e2e.tools import kubernetes_programs, require_programs, wait_until, write_script
from support import run

ADDRESS = "10.88.0.1"
"""The node, as its pods reach it."""
_CGROUP = "k8s.io"
# The kubelet sets these, and they are not the namespace's own.
_SETTINGS = (
    *("vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops"),
    *("kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes"),
)
_SET_UP = f"""
mount --make-rshared /
for folder in /run /var/log /var/lib/kubelet /var/lib/cni; do mount -t tmpfs tmpfs $folder; done
for name in {" ".join(_SETTINGS)}; do
    cat /proc/sys/$name > /run/${{name##*/}}; mount --bind /run/${{name##*/}} /proc/sys/$name
done
ip link set lo up
ip link add cni0 type bridge; ip address add {ADDRESS}/24 dev cni0; ip link set cni0 up
echo ready; sleep infinity & wait
"""
_NETWORK = {
    "cniVersion": "1.0.0",
    "name": "pods",
    "type": "bridge",
    "bridge": "cni0",
    "isGateway": True,
    "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"},
}


@dataclass(frozen=True)
class Cluster:
    folder: Path
    pid: int

    @property
    def network(self):
        """Runs a command in the node's network."""
        return ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def kubectl(self, *arguments, status=0):
        return run(self.folder / "bin/kubectl", *arguments, status=status)

    def in_network(self, action):
        """A socket that `action` opens stays in the node's network."""

        def enter():
            with open(f"/proc/{self.pid}/ns/net") as namespace:
                kernel.call("setns", namespace.fileno(), namespaces.NEW_NETWORK)

        with ThreadPoolExecutor(1, initializer=enter) as thread:
            return thread.submit(action).result()


def push_pause_image(engine, folder, registry):
    folder.mkdir()
    (folder / "pause.c").write_text("#include <unistd.h>\nint main(void) { for (;;) pause(); }")
    (folder / "Dockerfile").write_text('FROM scratch\nCOPY pause /\nENTRYPOINT ["/pause"]\n')
    run("gcc", "-static", "-o", "pause", "pause.c", cwd=folder)
    engine.images.build(path=str(folder), tag=f"{registry}/pause", rm=True)
    assert '"error"' not in engine.images.push(f"{registry}/pause")


def _write_settings(folder, registry):
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [
            {
                "name": "one",
                "cluster": {"server": "https://127.0.0.1:6443", "insecure-skip-tls-verify": True},
            }
        ],
        "users": [{"name": "admin", "user": {"token": "admin"}}],
        "contexts": [{"name": "one", "context": {"cluster": "one", "user": "admin"}}],
        "current-context": "one",
    }
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "address": "127.0.0.1",
        "cgroupDriver": "cgroupfs",
        "enforceNodeAllocatable": [],
        "evictionHard": {"memory.available": "10Mi"},
        "imageGCHighThresholdPercent": 100,
        "resolvConf": "",
        "volumePluginDir": "/run/plugins",
        **dict.fromkeys(("cgroupsPerQOS", "failSwapOn", "makeIPTablesUtilChains"), False),
        "localStorageCapacityIsolation": False,
    }
    (folder / "cni").mkdir()
    for name, fields in {"config": kubeconfig, "kubelet": kubelet, "cni/a.conf": _NETWORK}.items():
        (folder / name).write_text(json.dumps(fields))
    (folder / "tokens").write_text("admin,admin,1,system:masters\n")
    run("openssl", "genrsa", "-out", folder / "key", 2048)
    (folder / "containerd.toml").write_text(f"""
        version = 2
        root = "{folder}/containerd"
        disabled_plugins = ["io.containerd.internal.v1.opt"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{registry}/pause"
        restrict_oom_score_adj = true
        cni = {{ bin_dir = "/usr/lib/cni", conf_dir = "{folder}/cni" }}
    """)


def _services(programs):
    """Each runs in the cluster's folder."""
    return {
        "etcd": f"{programs}/etcd --data-dir /run/etcd",
        "containerd": "containerd --config containerd.toml",
        "api": f"{programs}/kube-apiserver --etcd-servers http://127.0.0.1:2379"
        f" --bind-address 127.0.0.1 --advertise-address {ADDRESS} --cert-dir certificates"
        " --token-auth-file tokens --service-cluster-ip-range 10.89.0.0/24"
        " --service-account-key-file key --service-account-signing-key-file key"
        " --service-account-issuer cluster --kubelet-preferred-address-types Hostname"
        " --disable-admission-plugins ServiceAccount,TaintNodesByCondition",
        "scheduler": f"{programs}/kube-scheduler --kubeconfig config --leader-elect=false",
        "kubelet": f"{programs}/kubelet --kubeconfig config --config kubelet"
        f" --hostname-override localhost --node-ip {ADDRESS}",
    }


def _remove_cgroups():
    for top in glob(f"/sys/fs/cgroup/{_CGROUP}") + glob(f"/sys/fs/cgroup/*/{_CGROUP}"):
        for folder, _, _ in os.walk(top, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)


@contextmanager
def one_node(folder, registry):
    """Every process of the cluster ends with the first one of its PID namespace."""
    require_programs("/usr/lib/cni/bridge")
    programs = kubernetes_programs()
    _write_settings(folder, registry)
    with ExitStack() as undo:
        for mount_point in map(Path, ("/var/lib/kubelet", "/var/lib/cni")):
            if not mount_point.exists():
                mount_point.mkdir()
                undo.callback(mount_point.rmdir)
        undo.callback(_remove_cgroups)
        starts = [f"{line} >{name}.log 2>&1 &" for name, line in _services(programs).items()]
        script = _SET_UP.replace("echo ready", "\n".join([*starts, "echo ready"]))
        command = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", "bash", "-ec"]
        first = subprocess.Popen([*command, script], cwd=folder, stdout=subprocess.PIPE)
        undo.callback(first.communicate)
        undo.callback(first.kill)
        assert first.stdout.readline() == b"ready\n"
        cluster = Cluster(folder, first.pid)
        kubectl = f"{programs}/kubectl --kubeconfig {folder}/config --cache-dir {folder}/cache"
        write_script(folder / "bin/kubectl", f'exec {" ".join(cluster.network)} {kubectl} "$@"')
        wait_until(
            lambda: " Ready " in cluster.kubectl("get", "nodes", status=None).stdout,
            f"the node, whose logs are in {folder},",
        )
        yield cluster
