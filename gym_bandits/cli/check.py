"""`gym-bandits check-agent`."""

from gym_bandits.checker.check_agent import CheckError, check_agent
from gym_bandits.core.recipe import Recipe
from gym_bandits.report.formats import plain


def check(agent: str, /, *others: str) -> int:
    """Look for the faults that spoil a comparison. The exit status is 1 if there is any.

    Args:
        agent: An agent, such as my_file.py:MyAgent or "epsilon-greedy(epsilon=0.05)".
        others: More agents.
    """
    status = 0
    for recipe in [Recipe.of(spec) for spec in (agent, *others)]:
        try:
            passed = [f"  {name}: {found}" for name, found in check_agent(recipe).items()]
            lines = [f"{recipe.label} passes.", *passed]
        except CheckError as error:
            lines, status = str(error).splitlines(), 1
        print(*map(plain, lines), sep="\n", flush=True)
    return status
