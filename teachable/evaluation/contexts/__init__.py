"""Measure context learning on scenes in JSON Lines.

Each line is like {"id": "1", "category": "kitchen", "objects": ["mug", "kettle"]}; only the objects are
needed. Protocols: `rooms` compares contexts with categories; `hidden` guesses a hidden object, and `depth`
does so from few scenes, beside the flat model; `foreign` finds an object that was put in; `tree` shows the
contexts. From the paper: `growth` (Fig. 3), `entropy` (Fig. 4), `units` (Table I) and
`reconstruction` (Table II).
"""

from teachable.evaluation.contexts.command import add_arguments, run

__all__ = ["add_arguments", "run"]
