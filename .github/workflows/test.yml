name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  without-ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y libegl1 libgl1 libusb-1.0-0 python3-dev python3-venv
      - run: ./run test
      - run: ./run test --all -m slow
        if: ${{ !cancelled() }}

  oldest:
    runs-on: ubuntu-22.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y libegl1 libgl1 libusb-1.0-0 python3-dev python3-venv
      - run: .ci/oldest

  ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distribution: [humble, jazzy, kilted, lyrical]
    container:
      image: ros:${{ matrix.distribution }}-ros-base
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/teachable_perception
      - name: Install what package.xml names
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src --rosdistro "$ROS_DISTRO" -y
      - name: Add Numba from pip, where Ubuntu has none
        if: ${{ matrix.distribution == 'jazzy' || matrix.distribution == 'kilted' }}
        run: |
          python3 -m venv --system-site-packages /opt/venv
          /opt/venv/bin/pip install -c src/teachable_perception/requirements/beside_ros.txt numba \
              "numpy==$(python3 -c 'import numpy; print(numpy.__version__)')"
          echo /opt/venv/bin >>"$GITHUB_PATH"
      - name: Build and test as on a robot, without Open3D and rosbags
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build --cmake-args -DPython3_EXECUTABLE="$(command -v python3)"
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
      - name: Test with Open3D and rosbags, beside the distribution's libraries
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          cd src/teachable_perception
          ./run test test
