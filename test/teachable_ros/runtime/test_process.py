import platform
import subprocess
import sys

import pytest

FRAMES = """
import resource
from teachable_ros.main import keep_freed_memory

keep_freed_memory()
for frame in range(20):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    buffers = [b"x" * (10**6 + frame) for _ in range(10)]
    del buffers
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_a_frames_buffers_cost_no_page_faults():
    assert int(subprocess.check_output([sys.executable, "-c", FRAMES])) < 100
