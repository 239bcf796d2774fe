"""The type of each service, which follows from its name."""

from typing import Any

from std_srvs.srv import Trigger
from teachable_perception import srv


def service_type(name: str) -> Any:
    return getattr(srv, name.title().replace("_", ""), Trigger)
