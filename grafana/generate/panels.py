"""The few kinds of panel that the dashboards are made of. A row is 24 wide."""

from collections.abc import Mapping, Sequence
from itertools import count
from string import ascii_uppercase
from typing import NamedTuple, TypeVar, cast

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat
from grafana_foundation_sdk.models.table import Options as TableOptions

from grafana.generate import queries

Panel = stat.Panel | timeseries.Panel | bargauge.Panel | table.Panel
Kind = TypeVar("Kind", stat.Panel, timeseries.Panel, bargauge.Panel, table.Panel)

_TAG = "dsh-watcher"
_SOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_CHOICES = {
    "machine": "label_values(dsh_watcher_build_info, instance)",
    "server": f"label_values(dsh_mcp_calls_total{{{queries.MACHINE}}}, server)",
}


class Column(NamedTuple):
    title: str
    query: str
    unit: str = "short"
    words: Mapping[int, tuple[str, str]] | None = None  # value: (text, colour)


def board(
    name: str, title: str, choices: Sequence[str], rows: Mapping[str, Sequence[Panel]]
) -> dashboard.Dashboard:
    others = dashboard.DashboardLink("Dashboards").type(model.DashboardLinkType.DASHBOARDS).tags([_TAG])
    built = (
        dashboard.Dashboard(f"dsh-watcher / {title}")
        .uid(f"dsh-watcher-{name}")
        .tags([_TAG])
        .time("now-24h", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.keep_time(True).include_vars(True))
    )
    source = dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
    for variable in (source, *map(_variable, choices)):
        # The SDK gives every variable the settings of an interval variable, which Grafana's schema refuses.
        settings = variable.build()
        settings.auto = settings.auto_min = settings.auto_count = None
        built.with_variable(variable)
    ids = count(1)
    for heading, panels in rows.items():
        built.with_row(dashboard.Row(heading).id(next(ids)))
        for panel in panels:
            built.with_panel(panel.id(next(ids)))
    return built


def number(
    title: str,
    query: str,
    *,
    unit: str = "short",
    alarm: float | None = None,
    about: str = "",
    width: int = 6,
) -> stat.Panel:
    """One figure, red from `alarm` up."""
    return (
        _place(stat.Panel(), title, about, width)
        .height(4)
        .with_target(_target(query).instant())
        .unit(unit)
        .no_value("-")
        .thresholds(_colours(alarm))
        .graph_mode(styles.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    )


def graph(
    title: str,
    lines: Mapping[str, str],
    *,
    unit: str = "short",
    stacked: bool = False,
    about: str = "",
    width: int = 12,
) -> timeseries.Panel:
    """`lines` maps a legend to its query."""
    panel = _place(timeseries.Panel(), title, about, width).unit(unit).min(0).interval("1m")
    for letter, (legend, query) in zip(ascii_uppercase, lines.items(), strict=False):
        panel.with_target(_target(query, letter).range().legend_format(legend))
    if stacked:
        panel.stacking(common.StackingConfig().mode(styles.StackingMode.NORMAL)).fill_opacity(40)
    return panel.legend(common.VizLegendOptions().show_legend(True))


def ranking(title: str, legend: str, query: str, *, about: str = "", width: int = 12) -> bargauge.Panel:
    """The ten largest, as bars."""
    return (
        _place(bargauge.Panel(), title, about, width)
        .with_target(_target(f"sort_desc(topk(10, {query} > 0))").instant().legend_format(legend))
        .display_name(legend.replace("{{", "${__field.labels.").replace("}}", "}"))  # a lone bar needs it
        .unit("short")
        .min(0)
        .no_value("None")
        .thresholds(_colours(None))
        .orientation(styles.VizOrientation.HORIZONTAL)
        .display_mode(styles.BarGaugeDisplayMode.BASIC)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    )


def listing(
    title: str, labels: Mapping[str, str], columns: Sequence[Column], *, about: str = "", width: int = 24
) -> table.Panel:
    """A table with a row for each set of `labels` (label: heading), and a column for each query."""
    panel = _place(table.Panel(), title, about, width).filterable(True).no_value("-")
    # The SDK adds a footer, which Grafana's schema no longer has.
    cast(TableOptions, panel.build().options).footer = None
    headings = dict(labels)
    for letter, column in zip(ascii_uppercase, columns, strict=False):
        panel.with_target(_target(column.query, letter).instant().format(PromQueryFormat.TABLE))
        panel.override_by_name(column.title, _looks(column))
        headings[f"Value #{letter}" if len(columns) > 1 else "Value"] = column.title
    layout = {
        "excludeByName": {"Time": True},
        "indexByName": {name: index for index, name in enumerate(headings)},
        "renameByName": headings,
    }
    steps = [
        model.DataTransformerConfig("merge", options={}),
        model.DataTransformerConfig("organize", options=layout),
    ]
    return panel.transformations(steps)


def _place(panel: Kind, title: str, about: str, width: int) -> Kind:
    panel = panel.title(title).datasource(_SOURCE).span(width).height(8)
    return panel.description(about) if about else panel


def _target(query: str, letter: str = "A") -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(_SOURCE).expr(query).ref_id(letter)


def _colours(alarm: float | None) -> dashboard.ThresholdsConfig:
    steps = [model.Threshold(color="blue")]
    if alarm is not None:
        steps = [model.Threshold(color="green"), model.Threshold(alarm, "red")]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps)


def _looks(column: Column) -> list[model.DynamicConfigValue]:
    if not column.words:
        return [model.DynamicConfigValue("unit", column.unit)]
    words = {str(value): model.ValueMappingResult(*word) for value, word in column.words.items()}
    return [
        model.DynamicConfigValue("mappings", [model.ValueMap(words)]),
        model.DynamicConfigValue("custom.cellOptions", {"type": "color-text"}),
    ]


def _variable(name: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(name.title())
        .datasource(_SOURCE)
        .query(_CHOICES[name])
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        .all_value(".*")
        .current(model.VariableOption(text="All", value="$__all"))
    )
