"""Fixtures for the end-to-end tests of the commands. CTest sets the variables read here."""
import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GRIDTEST_TEST_BUILD", SOURCE / "build"))
ARCHITECTURES = os.environ.get("GRIDTEST_TEST_ARCHITECTURES", "sm_75,gfx942,gfx1100").split(",")


class Tools:
    """The built programs, run in a folder of the test's own and in a clean environment."""

    source = SOURCE
    build = BUILD
    architectures = ARCHITECTURES
    gridtest = BUILD / "bin/gridtest"
    cuda_toolkit = os.environ.get("GRIDTEST_TEST_CUDA_TOOLKIT", "")

    def __init__(self, folder):
        self.folder = folder

    def environment(self, changes=None):
        """`changes` maps names to values, or to None to unset them."""
        result = {name: value for name, value in os.environ.items()
                  if not name.startswith(("GRIDTEST_", "GTEST_", "SLURM_"))}
        result.update(GRIDTEST_DEVICE="sim", GRIDTEST_LOCK_DIR=str(self.folder / "locks"),
                      GRIDTEST_CACHE_DIR=BUILD / "cache")
        result.update(changes or {})
        return {name: str(value) for name, value in result.items() if value is not None}

    def start(self, *command, env=None, **options):
        defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                        encoding="utf-8", errors="surrogateescape", cwd=self.folder)
        return subprocess.Popen([str(word) for word in command], env=self.environment(env),
                                **{**defaults, **options})

    def run(self, *command, timeout=120, **options):
        with self.start(*command, **options) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def loader(self, arch):
        return BUILD / "bin" / ("nvptx-loader" if arch.startswith("sm_") else "amdhsa-loader")

    def image(self, arch, name):
        """An image that `gridtest_device_images` has built."""
        return BUILD / "images" / arch / name

    def load(self, arch, image, *arguments, flags=(), **options):
        """Runs an image, given by its path or by its name in the build."""
        path = image if isinstance(image, Path) else self.image(arch, image)
        return self.run(self.loader(arch), *flags, path, *arguments, **options)

    def compile(self, arch, text, *flags, name="test.cpp"):
        """Compiles source text to an image and returns its path."""
        (self.folder / name).write_text(text)
        image = self.folder / f"{Path(name).stem}.{arch}"
        result = self.run(self.gridtest, "cc", "--arch", arch, name, *flags, "-o", image)
        assert result.returncode == 0, result.stderr
        return image


@pytest.fixture
def tools(tmp_path):
    return Tools(tmp_path)


@pytest.fixture(params=ARCHITECTURES)
def arch(request):
    return request.param


@pytest.fixture
def commits():
    """A number that moves on with the project, for choices that should rotate."""
    counted = subprocess.run(["git", "-C", SOURCE, "rev-list", "--count", "HEAD"],
                             capture_output=True)
    return int(counted.stdout or 0)


@pytest.fixture
def one_arch(request, commits):
    """For a test that takes long to compile, of code that is the same on every architecture."""
    return ARCHITECTURES[(commits + len(request.node.name)) % len(ARCHITECTURES)]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An install tree that has been moved to a path with a space."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True,
                   stdout=subprocess.DEVNULL)
    return (folder / "first").rename(folder / "moved here")
