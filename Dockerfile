# Untried: this image has never been built. docs/install.md tells how to run it.
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
WORKDIR /ws

COPY package.xml src/teachable_perception/
RUN apt-get update && rosdep update --rosdistro "$ROS_DISTRO" \
    && rosdep install --from-paths src --ignore-src --skip-keys rviz2 -y \
    && apt-get install -y --no-install-recommends python3-venv libegl1 libgl1 libgomp1 libusb-1.0-0 \
    && rm -rf /var/lib/apt/lists/*

COPY requirements/beside_ros.txt .
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -r beside_ros.txt \
        "numpy==$(python3 -c 'import numpy; print(numpy.__version__)')"

COPY . src/teachable_perception
RUN . "/opt/ros/$ROS_DISTRO/setup.sh" && colcon build --cmake-args -DBUILD_TESTING=OFF

ENV PATH=/opt/venv/bin:$PATH
ENTRYPOINT ["bash", "-c", "source /ws/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "teachable_perception", "perception.launch.py"]
