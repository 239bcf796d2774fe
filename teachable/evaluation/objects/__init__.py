"""Measure object learning on a folder of labelled views.

The folder holds CATEGORY/FILE or CATEGORY/OBJECT/FILE. Protocols: `teacher` teaches, asks and corrects;
`unseen` asks about an object left out of each category; `unknown` teaches half of the labels and asks about
all; `codebooks` compares the paper's dynamic codebooks with static ones.
"""

from teachable.evaluation.objects.command import add_arguments, run

__all__ = ["add_arguments", "run"]
