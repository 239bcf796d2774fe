"""Lists what other programs can rely on, as facts by name, and tells which recorded facts no longer hold.

At a release, record it from the repository's root: ./run python test/public_interface/surface.py
"""

import argparse
import ast
import dataclasses
import enum
import importlib
import inspect
import json
import runpy
import sys
import tempfile
import typing
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path
from unittest import mock

RECORD = Path(__file__).with_name("released.json")
PACKAGES = (
    *("object_views", "object_views.layouts", "codebook_learner", "context_learner", "teachable"),
    *(f"teachable.{name}" for name in ("cli", "drawing", "readers", "report", "simulation")),
)
PROTOCOLS = ("__call__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__")
NODES = ("views_node", "codebook_node", "recognizer_node", "context_node")


def python_names(recording=False):
    """Each `__all__`. A type that is only returned goes by the way to it, so that it may move."""
    exported = {
        f"{package}.{name}": getattr(module, name)
        for package in PACKAGES
        for module in [importlib.import_module(package)]
        for name in module.__all__
    }
    listed = {value for value in exported.values() if inspect.isclass(value)} if recording else set()
    facts = {}
    for name, value in exported.items():
        facts[name] = signature(value) if callable(value) and not isinstance(value, enum.EnumMeta) else {}
        facts |= _members(name, value, listed) if inspect.isclass(value) else _results(name, value, listed)
    return facts


def _members(path, kind, listed):
    listed, facts = listed | {kind}, {}
    if issubclass(kind, enum.Enum):
        return {f"{path}.{member.name}": {"value": member.value} for member in kind}
    if issubclass(kind, tuple):
        facts[f"{path}[]"] = {"order": list(kind._fields)}
    if issubclass(kind, Exception):
        facts[f"{path} is caught as"] = {"offers": [base.__name__ for base in kind.__mro__[1:]]}
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for name in {*fields, *getattr(kind, "_fields", ())}:
        if not name.startswith("_"):
            facts |= {f"{path}.{name}": {}, **_inside(f"{path}.{name}", _hints(kind).get(name), listed)}
    for base in filter(_is_ours, reversed(kind.__mro__)):
        for name, member in vars(base).items():
            if name.startswith("_") and name not in PROTOCOLS:
                continue
            if isinstance(member, property | cached_property):
                facts[f"{path}.{name}"] = {}
            elif inspect.isroutine(member) and callable(method := getattr(kind, name)):
                facts |= {f"{path}.{name}": signature(method), **_results(f"{path}.{name}", method, listed)}
    return facts


def _results(path, function, listed):
    return _inside(f"{path}()", _hints(function).get("return"), listed) if callable(function) else {}


def _inside(path, hint, listed):
    if arguments := typing.get_args(hint):
        return {key: fact for argument in arguments for key, fact in _inside(path, argument, listed).items()}
    return _members(path, hint, listed) if _is_ours(hint) and hint not in listed else {}


def _is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.partition(".")[0] in PACKAGES


def _hints(owner):
    with suppress(NameError, TypeError):  # As for a name that is imported only for the type checker.
        return typing.get_type_hints(owner)
    return {}


def signature(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # A class with a built-in constructor.
        return {}
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.name != "self"]
    return {
        "begins": [p.name for p in named if p.kind is not p.KEYWORD_ONLY],
        "offers": [p.name for p in named if p.kind is not p.POSITIONAL_ONLY]
        + [p.kind.name for p in parameters if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)],
        "requires": [p.name for p in named if p.default is p.empty],
    }


def interface_types(root):
    """Fields are fixed, since ROS takes a type with other fields for another. Constants may be added."""
    facts = {}
    for path in (*root.glob("msg/*.msg"), *root.glob("srv/*.srv"), *root.glob("action/*.action")):
        lines = [" ".join(line.partition("#")[0].split()) for line in path.read_text().splitlines()]
        constants = [line for line in lines if "=" in line.replace("<=", "")]
        facts[path.name] = {
            "fields": [line for line in lines if line and line not in constants],
            "offers": [line.replace(" = ", "=") for line in constants],
        }
    return facts


def commands():
    from teachable.cli import main

    return _command("teachable", main)


def ros_commands(root):
    def launcher(run, target):
        def main(arguments):
            with mock.patch.object(sys, "argv", ["", *arguments]):
                run(target, run_name="__main__")

        return main

    return {
        **{f"executable {script.name}": {} for script in root.glob("scripts/*")},
        **_command("replay", launcher(runpy.run_path, str(root / "scripts/replay"))),
        **_command("demo", launcher(runpy.run_module, "teachable_ros.demo")),
    }


def _command(name, main, words=()):
    """Ask for help, and take the parser that would give it."""
    with (
        mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as helped,
        suppress(SystemExit),
    ):
        main([*words, "--help"])
    actions, command = helped.call_args.args[0]._actions, " ".join((name, *words))
    positional = [action for action in actions if not action.option_strings]
    required = [action.option_strings[-1] for action in actions if action.required and action.option_strings]
    required += [
        f"argument {place}" for place, action in enumerate(positional) if action.nargs in (None, "+")
    ]
    facts = {command: {"requires": required}}
    for action in actions:
        if action.nargs == argparse.PARSER:
            for word in action.choices:
                facts |= _command(name, main, (*words, word))
            continue
        for flag in action.option_strings or [f"argument {positional.index(action)}"]:
            facts[f"{command} {flag}"] = {
                "takes a value": action.nargs != 0,
                "offers": [*(action.choices or ())],
            }
    return facts


def launch_arguments(root):
    """Without importing the launch file, which needs packages that not every ROS has."""
    (module,) = (
        node.module
        for node in ast.walk(ast.parse((root / "launch/perception.launch.py").read_text()))
        if isinstance(node, ast.ImportFrom) and "LaunchArguments" in [alias.name for alias in node.names]
    )
    return {
        f"{field.name}:=": {"default": field.default, "offers": [*field.metadata.get("choices", ())]}
        for field in dataclasses.fields(importlib.import_module(module).LaunchArguments)
    }


def running_nodes(graph):
    """The topics, services and parameters that the nodes have now."""
    from rcl_interfaces.srv import DescribeParameters, ListParameters

    client, namespace, facts = graph.node, graph.node.get_namespace(), {}
    for node in NODES:
        for verb, names, endpoints in (
            ("publishes", client.get_publisher_names_and_types_by_node, client.get_publishers_info_by_topic),
            ("reads", client.get_subscriber_names_and_types_by_node, None),
            ("serves", client.get_service_names_and_types_by_node, None),
        ):
            for name, kinds in names(node, namespace):
                if f"/{node}/" in name or name in ("/rosout", "/parameter_events"):
                    continue  # ROS gives these to every node.
                fact = facts[f"{node} {verb} {name.removeprefix(namespace + '/')}"] = {"types": kinds}
                for qos in [info.qos_profile for info in endpoints(name)][:1] if endpoints else ():
                    fact["qos"] = [qos.reliability.name, qos.durability.name]
        names = graph.call(f"{node}/list_parameters", ListParameters).result.names
        for parameter in graph.call(
            f"{node}/describe_parameters", DescribeParameters, names=names
        ).descriptors:
            if parameter.name != "start_type_description_service":  # Only some distributions have it.
                offers = [choice for choice in parameter.additional_constraints.split(" | ") if choice]
                offers += [] if parameter.read_only else ["set while running"]
                facts[f"{node} parameter {parameter.name}"] = {"type": parameter.type, "offers": offers}
    return facts


def nodes_with_each_input(graph, wanted=()):
    """Discovery takes its time, so this waits up to 10 s for the facts that are `wanted`."""
    from rclpy.node import NodeNameNonExistentError

    facts = {}

    def have_shown(*names):
        with suppress(NodeNameNonExistentError):
            facts.update(running_nodes(graph))
        return facts.keys() >= set(names)

    for kind, names in (("cloud", ["views_node reads points"]), ("images", wanted)):
        graph.start("all_nodes", input=kind)
        with suppress(TimeoutError):
            graph.wait_for(partial(have_shown, *names), "the topics", 10)
        graph.stop("all_nodes")
    return facts


_HOLDS = {
    "begins": lambda then, now: now[: len(then)] == then,
    "offers": lambda then, now: set(then) <= set(now),
    "requires": lambda then, now: set(now) <= set(then),
}


def broken(released, today):
    """Describe each released fact that is gone, or has changed in a way that a program could notice."""
    complaints = [f"{name} is gone" for name in released if name not in today]
    for name in released.keys() & today.keys():
        for aspect, then in released[name].items():
            now = today[name].get(aspect)
            if now is None or not _HOLDS.get(aspect, lambda then, now: then == now)(then, now):
                complaints.append(f"{name}: {aspect} was {then}, and is {now}")
    return sorted(complaints)


def record(root):
    from teachable_ros.runtime.local_graph import LocalGraph, local_ros

    parts = {
        "python": python_names(recording=True),
        "types": interface_types(root),
        "commands": commands(),
        "ros commands": ros_commands(root),
        "launch": launch_arguments(root),
    }
    with local_ros(), tempfile.TemporaryDirectory() as folder, closing(LocalGraph(Path(folder))) as graph:
        parts["nodes"] = nodes_with_each_input(graph)
    lines = {
        part: ",\n".join(f"  {json.dumps(name)}: {json.dumps(facts[name])}" for name in sorted(facts))
        for part, facts in parts.items()
    }
    RECORD.write_text(
        "{\n" + ",\n".join(f'"{part}": {{\n{text}\n}}' for part, text in lines.items()) + "\n}\n"
    )


if __name__ == "__main__":
    record(Path.cwd())
