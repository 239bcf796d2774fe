import json
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack, closing

import pytest

from object_views import ViewSettings
from teachable.perception import Perception
from teachable_console.feed import Feed
from teachable_console.player import Player
from teachable_console.server.access import Access
from teachable_console.server.running import Server, listen
from teachable_console.sightings import Sightings


class Camera:
    """A source that shows whatever `frame` is."""

    name = "Test camera"

    def __init__(self, frame):
        self.frame = frame

    def read(self):
        return self.frame, 0.2


class Console:
    """A `Perception` and its server. That is on loopback, whatever `host` it takes itself to be on."""

    def __init__(self, stack, folder, frame=None, host="127.0.0.1", settings=None):
        self.robot = stack.enter_context(Perception(folder, settings))
        self.feed = Feed(stack.enter_context(closing(Sightings(folder))))
        self.access, self.port, self.calls = Access(host, folder), 0, ()
        if frame is not None:
            self.camera = Camera(frame)
            self.player = Player(self.robot, self.feed, self.camera)
            self.calls = self.player.calls
            self.player.start()
            playing = threading.Thread(target=self.player.run)
            playing.start()
            stack.callback(playing.join)
            stack.callback(self.player.stop)
        self.serving = stack.enter_context(ExitStack())
        self.serve()

    def serve(self):
        listener = self.serving.enter_context(listen("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        self.query = f"?token={self.access.token}"
        server = Server(listener, self.access, self.robot, self.feed, ViewSettings(), self.calls)
        self.link = self.serving.enter_context(closing(server)).links[0]

    def request(self, path, body=None, **headers):
        """Returns the status and the body."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(urllib.request.Request(self.url + path + self.query, body, headers)) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read()

    def call(self, name, /, **fields):
        status, body = self.request(f"api/{name}", json.dumps(fields).encode())
        assert status == 200, body
        return json.loads(body)


@pytest.fixture
def start_console(tmp_path):
    with ExitStack() as stack:
        yield lambda *values, name="memory", **options: Console(stack, tmp_path / name, *values, **options)


@pytest.fixture(scope="session")
def table(simulation):
    """A simulated shot of a mug, a kettle and a cereal box."""
    room = simulation.make_room("kitchen", 0, things=["mug", "kettle", "cereal box"])
    return simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table())
