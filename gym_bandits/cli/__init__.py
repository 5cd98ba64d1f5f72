"""The `gym-bandits` command."""

import io
import sys

from cyclopts import App, CycloptsError

from gym_bandits import __version__
from gym_bandits.errors import InputError

app = App(
    name="gym-bandits", help="Benchmark bandit algorithms and RL learners.", version=__version__
)
# Named, not imported, so that each command loads only what it needs.
app.command("gym_bandits.cli.run:run", name="run", help="Play agents on environments.")
app.command("gym_bandits.cli.identify:run", name="identify", help="Find the best arm.")
app.command("gym_bandits.cli.tune:run", name="tune", help="Choose parameters from a grid.")
app.command("gym_bandits.cli.trace:run", name="trace", help="Show every pull of some runs.")
app.command("gym_bandits.cli.attack:run", name="attack", help="Find where an agent does worst.")
app.command("gym_bandits.cli.logs:replay", name="replay", help="Let agents learn on a log.")
app.command("gym_bandits.cli.logs:estimate", name="estimate", help="Value a policy from a log.")
app.command("gym_bandits.cli.report:report", name="report", help="Write a stored study's report.")
app.command("gym_bandits.cli.reproduce:run", name="reproduce", help="Check theorems and papers.")
app.command("gym_bandits.cli.check:check", name="check-agent", help="Check an agent of yours.")
app.command("gym_bandits.cli.listing:show", name="list", help="List environments and agents.")
app.command("gym_bandits.cli.describe:describe", name="describe", help="Show a rule and defaults.")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it has no Greek
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(exit_on_error=False)
    except CycloptsError:  # already printed; the parser's own status varies by version
        sys.exit(2)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
