import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from teachable_ros.runtime.local_graph import isolated_environment
from teachable_ros.runtime.profiles import PROFILE_VARIABLES, driver_variables
from teachable_ros.runtime.transport import SHARED_MEMORY, remove_leftovers, use_large_message_profile

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[3]
NODE = """
import array, os, sys, rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2
from teachable_ros.runtime.transport import use_large_message_profile
from teachable_ros.runtime.transport import claim_segments

is_camera = sys.argv[1] == "camera"
use_large_message_profile(sends_frames=is_camera)
rclpy.init()
node = rclpy.create_node(sys.argv[1])
if sys.argv[1] != "stranger":
    claim_segments()
print(os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"], flush=True)
if is_camera:
    cloud = PointCloud2(data=array.array("B", bytes(640 * 480 * 32)))
    publisher = node.create_publisher(PointCloud2, "points", qos_profile_sensor_data)
    node.create_timer(0.05, lambda: publisher.publish(cloud))
else:
    report = lambda cloud: print(len(cloud.data), flush=True)
    node.create_subscription(PointCloud2, "points", report, qos_profile_sensor_data)
node.create_timer(30, sys.exit)
rclpy.spin(node)
"""


@contextmanager
def running(role, variables, prefix=()):
    """A ROS process, which has its `profile` loaded, and is killed at the end."""
    command = [*prefix, sys.executable, "-c", NODE, role]
    environment = {name: value for name, value in {**os.environ, **variables}.items() if value}
    with subprocess.Popen(command, env=environment, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.profile = Path(process.stdout.readline().strip())
            yield process
        finally:
            process.kill()


def own_segment(process):
    locks = [Path(file.path) for file in psutil.Process(process.pid).open_files()]
    names = [path.name.removesuffix("_el") for path in locks if path.name.endswith("_el")]
    return max((SHARED_MEMORY / name for name in names), key=lambda segment: segment.stat().st_size)


def sockets(process):
    return [each for each in psutil.net_connections("udp") if each.pid == process.pid]


def addresses(process):
    return {each.laddr.ip for each in sockets(process)}


@pytest.fixture
def own_network():
    """A command prefix that leaves a process nothing but a loopback interface of its own."""
    prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode:
        pytest.skip("cannot make a network namespace here")
    return prefix


def test_isolated_processes_exchange_whole_clouds_and_touch_only_loopback():
    with (
        isolated_environment() as variables,
        running("camera", variables) as camera,
        running("listener", variables) as listener,
    ):
        assert [listener.stdout.readline() for _ in range(3)] == ["9830400\n"] * 3
        assert addresses(camera) == addresses(listener) == {"127.0.0.1"}
        assert own_segment(camera).stat().st_size > 2 * own_segment(listener).stat().st_size


def test_a_child_that_inherits_a_sized_profile_stays_on_loopback_and_sizes_its_own():
    with isolated_environment() as variables, running("camera", variables) as parent:
        inherited = {**variables, **dict.fromkeys(PROFILE_VARIABLES, str(parent.profile))}
        with running("listener", inherited) as child:
            assert addresses(child) == {"127.0.0.1"}
            assert own_segment(child).stat().st_size < own_segment(parent).stat().st_size


def test_what_a_killed_process_leaves_is_removed_and_a_live_one_is_spared():
    with isolated_environment() as variables, running("listener", variables) as survivor:
        with running("listener", variables) as victim:
            leftovers = [own_segment(victim), victim.profile]
        remove_leftovers()
        assert not any(path.exists() for path in leftovers)
        assert own_segment(survivor).exists()
        assert survivor.profile.exists()


def test_another_programs_leftovers_stay():
    with isolated_environment() as variables:
        with running("stranger", variables) as stranger:
            segment = own_segment(stranger)
        remove_leftovers()
        segment.unlink()  # Raises if it is gone.
        segment.with_name(f"{segment.name}_el").unlink()


def test_another_middleware_is_left_alone_but_for_the_wish_to_stay_on_this_host(monkeypatch):
    monkeypatch.setattr(
        os, "environ", {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp", "ROS_LOCALHOST_ONLY": "1"}
    )
    expected = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    use_large_message_profile()
    assert os.environ == expected


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ("ROS_DISTRO=jazzy", "FASTRTPS_DEFAULT_PROFILES_FILE=large_messages.xml"),
        (
            "ROS_DISTRO=kilted ROS_DOMAIN_ID=7",
            "ROS_DOMAIN_ID=7 FASTDDS_DEFAULT_PROFILES_FILE=large_messages.xml",
        ),
        (
            "ROS_DISTRO=humble ROS_LOCALHOST_ONLY=1",
            "ROS_LOCALHOST_ONLY=1 FASTRTPS_DEFAULT_PROFILES_FILE=large_messages_localhost.xml",
        ),
        (
            "ROS_DISTRO=lyrical ROS_LOCALHOST_ONLY=1",
            "ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST "
            "FASTDDS_DEFAULT_PROFILES_FILE=large_messages_localhost.xml",
        ),
        ("RMW_IMPLEMENTATION=rmw_zenoh_cpp", "RMW_IMPLEMENTATION=rmw_zenoh_cpp"),
        ("FASTDDS_BUILTIN_TRANSPORTS=LARGE_DATA", ""),
    ],
)
def test_the_driver_is_told_the_variables_of_its_distribution(environment, words):
    advice = shlex.split(driver_variables(dict(word.split("=") for word in environment.split())))
    assert [re.sub("=.*/", "=", word) for word in advice] == words.split()


def test_the_successor_of_a_killed_process_gets_messages_on_another_port():
    with isolated_environment() as variables, running("camera", variables):
        data_ports = []
        for _ in range(2):
            with running("listener", variables) as listener:
                assert listener.stdout.readline() == "9830400\n"
                ports = {each.laddr.port for each in sockets(listener)}
                first = 7400 + 250 * int(variables["ROS_DOMAIN_ID"])
                data_ports.append(ports & set(range(first + 11, first + 250, 2)))
        assert len(data_ports[0]) == len(data_ports[1]) == 1
        assert data_ports[0] != data_ports[1]


def test_a_later_process_on_the_domain_also_avoids_the_ports_with_traces():
    with isolated_environment() as variables, ExitStack() as held:
        first = 7400 + 250 * int(variables["ROS_DOMAIN_ID"])
        ports = range(first + 11, first + 250, 2)
        for port in ports:  # Earlier runs may have left traces on all of them.
            for trace in SHARED_MEMORY.glob(f"fast*_port{port}*"):
                trace.unlink()
        held.enter_context(running("camera", variables))
        traces = ports[::2]  # Every other one, so that the shift behind the camera matters.
        for port in traces:
            held.enter_context(tempfile.NamedTemporaryFile(dir=SHARED_MEMORY, prefix=f"fast_port{port}_"))
        with running("listener", variables) as listener:
            (port,) = {each.laddr.port for each in sockets(listener)} & set(ports)
            assert port not in traces
            assert f"_port{port}_" in listener.profile.name


def test_domains_in_use_are_passed_over():
    with isolated_environment() as first, isolated_environment() as second:
        assert first["ROS_DOMAIN_ID"] != second["ROS_DOMAIN_ID"]
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
        with isolated_environment() as first:
            stranger.bind(("127.0.0.1", 7410 + 250 * int(first["ROS_DOMAIN_ID"])))
        with isolated_environment() as second:
            assert first["ROS_DOMAIN_ID"] != second["ROS_DOMAIN_ID"]


@pytest.mark.parametrize("variable", [*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"])
def test_the_users_own_profile_stays(monkeypatch, variable):
    for name in PROFILE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, "mine")
    before = dict(os.environ)
    use_large_message_profile()
    assert os.environ == before


@pytest.mark.parametrize(("localhost_only", "adds_udp"), [("", True), ("1", False)])
def test_a_robots_profile_loads_and_leaves_localhost_only_to_ros(own_network, localhost_only, adds_udp):
    with isolated_environment() as isolated:
        variables = {**isolated, **dict.fromkeys(PROFILE_VARIABLES, ""), "ROS_LOCALHOST_ONLY": localhost_only}
        with running("listener", variables, own_network) as process:
            assert own_segment(process).stat().st_size > 2**20
            assert ("UDPv4" in process.profile.read_text()) == adds_udp


def test_the_drivers_profile_holds_several_clouds(own_network):
    profile = str(ROOT / "config" / "large_messages.xml")
    with (
        isolated_environment() as isolated,
        running(
            "listener", {**isolated, **dict.fromkeys(PROFILE_VARIABLES, profile)}, own_network
        ) as process,
    ):
        assert 3 * 9_830_400 < own_segment(process).stat().st_size < 40_000_000
