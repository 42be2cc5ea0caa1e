"""What a fresh clone of the last commit installs, once the clone is gone."""

import shutil

import pytest

from deploy.shipped import assert_demo_output, run
from harness.service import ROOT

pytestmark = pytest.mark.timeout(1200)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    clone = folder / "clone"
    run("git", "clone", ROOT.as_uri(), clone)
    run("make", "deb", cwd=clone)
    run("make", "install", f"PREFIX={folder}/prefix", cwd=clone)
    (package,) = clone.glob("build/avroweld_*.deb")
    package.rename(folder / "avroweld.deb")
    shutil.rmtree(clone)
    return folder


def test_the_installed_program_runs_the_demo(built):
    assert_demo_output(run(built / "prefix/bin/avroweld", "demo", cwd="/"))


def test_the_package_runs_the_demo(built):
    """Only unpacked here; building the image installs one with apt."""
    package, root = built / "avroweld.deb", built / "unpacked"
    run("dpkg-deb", "--extract", package, root)
    assert_demo_output(run(root / "usr/bin/avroweld", "demo", cwd="/"))
    assert (root / "usr/share/man/man1/avroweld.1.gz").exists()
    depends = run("dpkg-deb", "--field", package, "Depends")
    for library in ("librdkafka1", "libpcre2-8", "libssl3", "librocksdb"):
        assert library in depends
    version = run("dpkg-deb", "--field", package, "Version").strip()
    assert version in run(root / "usr/bin/avroweld", "--version").split()
    run("apt-get", "install", "--simulate", package)
