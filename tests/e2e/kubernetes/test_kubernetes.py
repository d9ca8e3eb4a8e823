"""The operator's page on Kubernetes, and the judge in its pod."""

import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sforge.harness.backend.k8s_backend import K8sBackend

from e2e import agent
from e2e.kubernetes.cluster import ADDRESS, one_node, push_pause_image
from e2e.test_judge_container import ALL_N_SCORE, evaluate
from e2e.tools import free_port, registry
from support import ECG, cases, pages
from support.server import mirror_server

LEVELS = ("baseline", "restricted")


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    return tmp_path_factory.mktemp("registry")


@pytest.fixture(scope="module")
def address(storage):
    with registry(storage, free_port()) as address:
        yield address


@pytest.fixture(scope="module")
def cluster(engine, storage, address, tmp_path_factory):
    """It has a namespace for each level of Pod Security, and the same registry on its loopback."""
    folder = tmp_path_factory.mktemp("cluster")
    push_pause_image(engine, folder / "pause", address)
    with (
        one_node(folder, address) as cluster,
        registry(storage, address.partition(":")[2], cluster.network),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
        for level in LEVELS:
            cluster.kubectl("create", "namespace", level)
            label = f"pod-security.kubernetes.io/enforce={level}"
            cluster.kubectl("label", "namespace", level, label)
        yield cluster


@pytest.fixture(scope="module")
def in_a_pod(ecg, cluster, address):
    assert "FAILED" not in ecg.sforge("push", "--task", ECG, "--registry", address)
    return {
        level: SimpleNamespace(spec=ecg.spec, backend=K8sBackend(level, image_registry=address))
        for level in LEVELS
    }


def test_the_page_ends_in_a_ranked_run(ecg, ecg_zip, cluster, address, tmp_path):
    # A node of two CPUs places no second pod beside one that asks for two.
    smaller = f"sed -i 's/cpu_limit: 2/cpu_limit: 1/' {ECG}/experiment.yaml"
    *preparing, comparing = pages.ON_KUBERNETES.splitlines()
    agent.wrap_sforge(tmp_path, launcher=" ".join(cluster.network))
    with ExitStack() as servers:
        files = mirror_server(agent.write_agent(tmp_path / "agent"), ADDRESS)
        server = cluster.in_network(lambda: servers.enter_context(files))
        environment = agent.agent_environment(server.url)
        environment |= {"REGISTRY": address, "NAMESPACE": "baseline", "HOST": ADDRESS}
        environment |= {"MODELS": "scripted", "RUNS": "1"}
        agent.paste("\n".join([*preparing, smaller, comparing]), ecg_zip, tmp_path, environment)
    run = agent.require_a_ranked_run(ecg_zip, tmp_path)
    assert "K8s NetworkPolicy applied" in (run / "run_agent.log").read_text()


@pytest.mark.parametrize("case", cases.parameters(cases.PROBES))
def test_in_the_judges_pod(case, in_a_pod, tmp_path):
    case.check(evaluate(in_a_pod["baseline"], case, tmp_path).raw_output, ALL_N_SCORE)


def test_restricted_pod_security_leaves_no_score(in_a_pod, tmp_path):
    report = evaluate(in_a_pod["restricted"], cases.PROBES[0], tmp_path)
    assert report.score is None and 'violates PodSecurity "restricted' in report.raw_output


def test_sforge_finds_no_image_behind_a_password(ecg, in_a_pod, storage):
    assert in_a_pod["baseline"].backend.image_exists(ecg.spec.judge_image_key)
    password = f"auth: {{htpasswd: {{realm: private, path: {storage}/passwords}}}}"
    with registry(storage, free_port(), more_settings=password) as private:
        assert not K8sBackend(image_registry=private).image_exists(ecg.spec.judge_image_key)
