"""Slack's chart block, as a picture that the page can show."""

import base64
from xml.etree.ElementTree import tostring

import leather

from bot.sandbox.limits import Json

_WIDTH, _HEIGHT = 560, 260
_COLOURS = ("#1264a3", "#999999", "#e8a33d", "#e8a33d", "#2e9e6b", "#c4314b")


def as_picture(block: Json) -> Json:
    categories, series = block["chart"]["axis_config"]["categories"], block["chart"]["series"]
    chart = leather.Chart(block["title"])
    for index, line in reversed(list(enumerate(series))):  # So that the first is on top.
        points = [(x, point["value"]) for x, point in enumerate(line["data"])]
        chart.add_line(points, name=line["name"], stroke_color=_COLOURS[index])
    ticks = list(range(len(categories) - 1, -1, -2))
    chart.add_x_scale(0, len(categories) - 1)
    chart.add_x_axis(ticks=ticks, tick_formatter=lambda x, *_: categories[int(x)])
    svg = tostring(chart.to_svg_group(_WIDTH, _HEIGHT), encoding="unicode")
    root = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}">{svg}</svg>'
    return block | {
        "picture": "data:image/svg+xml;base64," + base64.b64encode(root.encode()).decode()
    }
