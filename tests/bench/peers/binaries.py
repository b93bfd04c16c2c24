"""PMOIRED's search of AX Cir, with a disk and a point. A share of the starts is timed, and scaled to all."""

import contextlib
import io
import json
import sys
import time

import numpy as np

job = json.load(sys.stdin)
radius, every = job["maxSep"], job["every"]

with contextlib.redirect_stdout(io.StringIO()):
    import pmoired

    oi = pmoired.OI(job["path"], verbose=False)
    oi.setupFit({"obs": ["V2", "T3PHI"]}, auto=False)  # Its automatic spectral kernel is slower.
    # One start for each of the finest fringes.
    step = 648e6 / np.pi * 1e-6 / max(np.max(v["B/wl"]) for d in oi.data for v in d["OI_VIS2"].values())

    def grid(spacing):
        reach = radius // spacing * spacing
        axis = np.arange(-reach, reach + spacing / 2, spacing)
        separations = np.hypot(*np.meshgrid(axis, axis))
        return (-reach, reach, spacing), int(np.sum((separations <= radius) & (separations > step / 2)))

    axis, timed = grid(every * step)
    separation = "np.sqrt(c,x**2+c,y**2)"
    began = time.perf_counter()
    oi.gridFit(
        {"grid": {"c,x": axis, "c,y": axis}},
        model={"*,ud": 0.8, "*,f": 1, "c,f": 0.01, "c,x": 0, "c,y": 0, "c,ud": 0},
        doNotFit=["*,f", "c,ud"],
        prior=[("c,f", "<", 1)],
        constrain=[(separation, "<=", radius), (separation, ">", step / 2)],
        multi=False,
        verbose=0,
    )
    seconds = time.perf_counter() - began

print(json.dumps({"seconds": seconds * grid(step)[1] / timed, "timed": timed, "starts": grid(step)[1]}))
