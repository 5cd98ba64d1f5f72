"""Rewrite the two tables in docs/agents.md from the catalogue and a fresh benchmark."""

import re
from pathlib import Path

import cyclopts

import gym_bandits
from gym_bandits.agents import CATALOGUE
from gym_bandits.core import checks
from gym_bandits.core.agent import RANGES, Agent
from gym_bandits.core.registry import AGENTS
from gym_bandits.errors import InputError

PAGE = Path(__file__).parents[1] / "docs" / "agents.md"
SETTINGS = {
    "baseline": "uniform",
    "fixed arms": "explore-then-commit epsilon-greedy decaying-epsilon-greedy softmax gradient "
    "ucb1 ucb-tuned ucb-v moss moss-anytime kl-ucb kl-ucb-plus-plus kl-ucb-switch imed npts "
    "kl-maillard phe giro rb-sda",
    "heavy tails": "robust-ucb",
    "fixed arms, Bayesian": "thompson bayes-ucb ids gittins knowledge-gradient bayes-optimal",
    "adversary": "exp3 exp3-p exp3-ix",
    "adversary or fixed arms": "exp3-plus-plus tsallis-inf",
    "corrupted rewards": "barbar",
    "contexts": "linucb oful lints bayesian-linear linear-greedy squarecb logistic-ts "
    "neural-linear",
    "contexts, fixed features": "gp-ucb",
    "contexts, expert advice": "exp4",
    "changing arms": "constant-step-greedy exp3-s sw-ucb sw-thompson d-ucb d-kl-ucb d-thompson "
    "m-ucb cusum-ucb glr-kl-ucb",
    "changing arms, at known rounds": "restart-kl-ucb",
    "rotting arms": "raw-ucb",
    "best arm, fixed budget": "sequential-halving successive-rejects",
    "best arm, fixed confidence": "ab-test kl-lucb track-and-stop top-two-thompson t3c racing "
    "successive-elimination lucb1 lil-ucb",
}
SETTING_OF = {name: setting for setting, names in SETTINGS.items() for name in names.split()}
NAMES = [name for name, target in CATALOGUE.items() if target.startswith("gym_bandits.agents.")]
UNMEASURED = ("best arm", "contexts", "changing arms, at known rounds")
MEASURED = [name for name in NAMES if not SETTING_OF[name].startswith(UNMEASURED)]
RUNS = 400
INSTANCES = {
    "Short": "Bandit-Bernoulli-v0(n_arms=2, resample=True, horizon=100)",
    "Ten arms": "Bandit-Bernoulli-v0(means=[.9, .8, .8, .8, .7, .7, .7, .6, .6, .6], "
    "horizon=10_000)",
    "Clicks": "Bandit-Bernoulli-v0(means=[.1, .05, .05, .05, .02, .02, .02, .01, .01, .01], "
    "horizon=10_000)",
    "Phases": "Bandit-Adversarial-v0(n_arms=10, gap=0.125, horizon=10_000)",
    "Changes": "Bandit-Piecewise-v0(means=[[.3, .5, .9], [.3, .2, .9], [.3, .2, .1], "
    "[.7, .2, .1], [.7, .5, .1]], horizon=5000)",
}


def markdown(header: list[str], rows: list[list[str]], align: str) -> str:
    rule = ["---", *[align] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def facts() -> str:
    rows = []
    for name in NAMES:
        cls = AGENTS.find(name)
        assert isinstance(cls, type) and issubclass(cls, Agent)
        kinds = ", ".join(cls.families).replace("bernoulli", "bounded")
        rewards = "any" if set(cls.families) == set(RANGES) else kinds
        horizon = "yes" if cls.needs_horizon else "no"
        rows.append([f"`{name}`", f"`{cls.__name__}`", SETTING_OF[name], rewards, horizon])
    return markdown(["Agent", "Class", "Setting", "Rewards", "Needs the horizon"], rows, "---")


def measured_cell(name: str, label: str) -> str:
    try:
        row = gym_bandits.benchmark(INSTANCES[label], name, runs=RUNS).summary().row(0, named=True)
    except InputError as refusal:
        print(f"{name} on {label}: {refusal}")
        return "–"
    prefix = "dynamic_" if label == "Changes" else ""
    regret, stderr = row[f"{prefix}regret"], row[f"{prefix}stderr"]
    digits = 2 if label == "Short" else 1 if abs(regret) < 100 else 0
    return f"{regret:,.{digits}f} ± {max(stderr, 10**-digits):,.{digits}f}"


def measurements(old: str, names: list[str]) -> str:
    """The table in `old`, with these agents' rows measured afresh."""
    found = re.findall(r"^\| `(.+?)` \| (.+) \|$", old, flags=re.MULTILINE)
    cells = {name: row.split(" | ") for name, row in found}
    cells |= {name: [measured_cell(name, label) for label in INSTANCES] for name in names}
    rows = [[f"`{name}`", *cells[name]] for name in MEASURED if name in cells]
    return f"{markdown(['Agent', *INSTANCES], rows, '--:')}\n{RUNS:,} runs each, with seed 0.\n"


def inside_markers(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- {name} -->\n).*(?=<!-- /{name} -->)", flags=re.DOTALL)


def between_markers(page: str, name: str, text: str) -> str:
    return inside_markers(name).sub(lambda _: text, page)


def main(*agents: str, page: Path = PAGE) -> None:
    """Measure the agents, by default all that minimise regret without contexts; rewrite the page.

    Args:
        agents: The rows to measure. The others stay.
        page: The Markdown file that holds the markers.
    """
    names = [checks.one_of("agent", name, MEASURED) for name in agents] or MEASURED
    text = page.read_text(encoding="utf-8")
    [old] = inside_markers("measured").findall(text)
    tables = {"facts": facts(), "measured": measurements(old, names)}
    for name, table in tables.items():
        text = between_markers(text, name, table)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    cyclopts.run(main)
