"""Measure speed, side by side with the baseline and the peers, and print Markdown tables.

    python scripts/speed                       # every section; use an idle machine
    python scripts/speed core own-loop         # some of them
    python scripts/speed core --beside main    # with another commit's figures in brackets

river and pymab are timed where they are installed.
"""

import argparse
import os

import catalogue
import clusters
import contexts
import features
import interfaces
import learners
import logs
import reports
import simulator
import start_up
from baseline import beside

SECTIONS = {
    "core": simulator.core,
    "leaps": simulator.leaps,
    "plug-ins": simulator.plug_ins,
    "scaling": simulator.scaling,
    "own-loop": interfaces.own_loop,
    "gymnasium": interfaces.gymnasium,
    "contexts": contexts.simulator,
    "contexts-own-loop": contexts.own_loop,
    "import": start_up.importing,
    "start-up": start_up.programs,
    "tools": features.tools,
    "learners": learners.learners,
    "report": reports.report,
    "adaptive-cluster": clusters.adaptive,
    "large-cluster": clusters.many_workers,
    "studies": interfaces.studies,
    "traces": interfaces.traces,
    "estimate": logs.estimate,
    "replay": logs.replay,
    "agents": catalogue.agents,
    "contextual-agents": catalogue.contextual_agents,
    "planners": catalogue.planners,
    "environments": catalogue.environments,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--beside", metavar="COMMIT")
    options = parser.parse_args()
    os.environ["GYM_BANDITS_COMPILE"] = "1"  # or a first, short call would be timed as Python
    for name in options.sections or SECTIONS:
        print(f"\n### {name}\n")
        rows = beside(options.beside, SECTIONS[name]) if options.beside else SECTIONS[name]()
        for number, row in enumerate(rows):
            print("| " + " | ".join(row) + " |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
