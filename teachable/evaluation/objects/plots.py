"""Fig. 3 and 4 of Oliveira et al., and the reliability of confidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teachable.evaluation.objects.codebooks import Design, Trial
from teachable.evaluation.objects.protocols import PASS_MARK, Outcome, Session, reliability


def plot_session(session: Session, updates: Sequence[int], path: Path) -> None:
    """Fig. 3: one session, question by question."""
    figure = Figure(figsize=(11, 4), constrained_layout=True)
    axes = figure.subplots()
    questions = np.arange(1, len(session.answers) + 1)
    axes.plot(questions, session.recent_accuracy, linewidth=0.7, label="since the last new category")
    axes.plot(questions, np.cumsum(session.answers) / questions, label="global")
    axes.axhline(PASS_MARK, color="grey", linestyle=":", label="pass mark")
    axes.vlines(session.taught_at, 0, 0.06, color="black", linewidth=0.7, label="category taught")
    if updates:
        axes.vlines(updates, 0, 0.15, color="crimson", label="codebook updated")
    axes.set(xlabel="questions", ylabel="accuracy", ylim=(0, 1.02))
    axes.legend(loc="center right")
    figure.savefig(path)


def plot_learning(sessions: Mapping[str, Sequence[Session]], path: Path) -> None:
    """Fig. 4 (b) and (c)."""
    figure = Figure(figsize=(11, 4), constrained_layout=True)
    _draw_learning(sessions, *figure.subplots(1, 2))
    figure.savefig(path)


def plot_comparison(trials: Mapping[Design, Sequence[Trial]], path: Path) -> None:
    """Fig. 4: how much, how well and how fast each codebook learns."""
    figure = Figure(figsize=(16, 5), constrained_layout=True)
    amount, accuracy, speed = figure.subplots(1, 3)
    for (dynamic, share), group in groupby(
        trials, lambda design: (design.dynamic, design.representativeness)
    ):
        learned = {
            design.words: np.mean([len(trial.session.passed_at) for trial in trials[design]])
            for design in group
        }
        style, kind = ("o-", "dynamic") if dynamic else ("s--", "static")
        amount.plot(list(learned), list(learned.values()), style, label=f"{kind} R={share:g}")
    amount.set(xlabel="words at the start", ylabel="categories learned")
    amount.legend()
    _draw_learning(
        {str(design): [trial.session for trial in runs] for design, runs in trials.items()}, accuracy, speed
    )
    figure.savefig(path)


def plot_reliability(outcomes: Sequence[Outcome], path: Path) -> None:
    """How often the best guess is right, against its stated confidence."""
    figure = Figure(figsize=(4.5, 4.5), constrained_layout=True)
    axes = figure.subplots()
    stated, observed, counts = reliability(outcomes)
    axes.bar(stated, counts / counts.sum(), 0.05, color="lightgrey", label="share of the questions")
    axes.plot([0, 1], [0, 1], ":", color="grey", label="calibrated")
    axes.plot(stated, observed, "o-", label="measured")
    axes.set(xlabel="confidence", ylabel="share of best guesses that are right")
    axes.legend()
    figure.savefig(path)


def _draw_learning(sessions: Mapping[str, Sequence[Session]], accuracy: Axes, speed: Axes) -> None:
    """Means over the sessions that got as far as each number of categories."""
    for name, runs in sessions.items():
        counts = range(2, max(len(run.passed_at) for run in runs) + 1)
        prefixes = [
            [run.answers[: run.passed_at[n - 1]] for run in runs if len(run.passed_at) >= n] for n in counts
        ]
        style = "--" if name.startswith("static") else "-"
        accuracy.plot(counts, [np.mean([np.mean(answers) for answers in each]) for each in prefixes], style)
        speed.plot(
            [np.mean([len(answers) for answers in each]) for each in prefixes], counts, style, label=name
        )
    accuracy.set(xlabel="categories learned", ylabel="global accuracy")
    speed.set(xlabel="questions", ylabel="categories learned")
    speed.legend(fontsize="small")
