"""The layout of the Work and Judge containers, which is the same in every harness."""

PLATFORMS = ("linux/amd64", "linux/arm64")
WORKSPACE = "/workspace"
# Not under WORKSPACE, where a harness unpacks submissions as root.
INSTALL_ROOT = "/opt/beatforge"
PRIVATE_FOLDER = f"{INSTALL_ROOT}/judge"
JUDGE_PACKAGES = ["pyseccomp==0.1.2"]
JUDGE_COMMAND = (
    f"python -I {PRIVATE_FOLDER}/beatjudge --mode container"
    f" --work {INSTALL_ROOT}/work --submission {WORKSPACE}"
)
