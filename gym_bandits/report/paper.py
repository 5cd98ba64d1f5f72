"""The table that a paper prints: agents against environments."""

import math

from gym_bandits.report.formats import ABSENT, latex_text, show, tabular, words
from gym_bandits.results.tables import Tables


def paper_table(results: Tables, metric: str | None, confidence: float) -> str:
    """Mean ± standard error: the best in bold, and underlined those not resolved from it.

    A pretrained model's cells are in brackets, and its row comes last. A heading names its
    environment's default metric, unless that is regret.
    """
    cells, metrics = {}, {env: metric or results.rank_by(env) for env in results.envs}
    leaders: dict[str, str] = {}
    for row in results.ranking(metric, confidence).iter_rows(named=True):
        cell = r" $\pm$ ".join(map(latex_text, rounded(row[metrics[row["env"]]], row["stderr"])))
        record = results.record(row["env"], row["agent"])
        if metrics[row["env"]] == "pulls" and "done" in record.columns and not record.stopped.all():
            cell = rf"$\geq$ {cell}"  # runs that met the cap would have taken longer
        leader = leaders.setdefault(row["env"], row["agent"])
        if row["rank"] is None:
            cell = f"({cell})"
        elif row["rank"] == 1:
            cell = rf"\textbf{{{cell}}}"
        elif leader in row["unresolved"]:
            cell = rf"\underline{{{cell}}}"
        cells[row["agent"], row["env"]] = cell
    apart = {record.agent for record in results.records if record.pretrained}
    rows = []
    for agent in sorted(results.agents, key=apart.__contains__):
        label = latex_text(show(agent)) + (" (pretrained)" if agent in apart else "")
        rows.append([label, *(cells.get((agent, env), ABSENT) for env in results.envs)])
    header = ["agent"]
    for env, name in metrics.items():
        note = "" if metric or name == "regret" else f" ({words(name)})"
        header.append(latex_text(show(env) + note))
    return tabular("l" + "r" * len(results.envs), header, rows)


def rounded(mean: float, stderr: float | None) -> list[str]:
    """The error to two significant digits or to units, and the mean to the same place."""
    if stderr is None:
        return [show(mean)]
    if not 1e-6 <= stderr < 1e12:
        return [show(mean), show(stderr)]
    places = max(0, 1 - math.floor(math.log10(float(f"{stderr:.2g}"))))
    return [f"{value:z,.{places}f}" for value in (mean, stderr)]
