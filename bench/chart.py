"""Draws the CSV of a benchmark as an SVG: python bench/chart.py gpu.csv docs/gpu.svg"""

import csv
import math
import sys

import matplotlib.pyplot as plt


def main(source: str, picture: str) -> None:
    with open(source, newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["class"] != "single"]
    classes = list(dict.fromkeys(row["class"] for row in rows))
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "undula", "font.size": 9})
    figure, axes = plt.subplots(
        2, math.ceil(len(classes) / 2), figsize=(10, 4.6), sharey=True, layout="constrained"
    )
    for name, axis in zip(classes, axes.flat, strict=False):
        own = [row for row in rows if row["class"] == name]
        points = [math.prod(map(int, row["shape"].split("x"))) for row in own]
        for label, column, style in ("cuFFT", "cufft_ms", "xC7"), ("Undula", "undula_ms", "oC0"):
            ratios = [float(row[column]) / float(row["floor_ms"]) for row in own]
            axis.loglog(points, ratios, style, markersize=4, label=label)
        axis.set_yticks([1, 2, 4, 8, 16], ["1", "2", "4", "8", "16"])
        axis.minorticks_off()
        axis.grid(alpha=0.3)
        axis.set_title(name)
    axes.flat[0].legend()
    figure.supxlabel("Points in a transform")
    figure.supylabel("Time over the floor")
    figure.savefig(picture, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
