"""virgil's fit, Gauss–Newton mass and 500 + 2,000 draws of a binary: at the first call, and once compiled."""

import json
import sys
import time

import numpy as np
from compiled_nuts import compiled_sampler, smallest_ess
from numpyro.distributions import LogUniform, Uniform
from numpyro.infer import init_to_value
from virgil.fitting import fit, gauss_newton_mass
from virgil.likelihood import numpyro_model
from virgil.models import BinaryModelCartesian, PointSource, System, UniformDisk
from virgil.oidata import OIData
from virgil.oifits import read_oifits

request = json.load(sys.stdin)
start = request["start"]
began = time.perf_counter()
if "path" in request:
    data = OIData(read_oifits(request["path"], bandwidth=True))
    source = System(star=UniformDisk(start["primary.diam"]), comp=PointSource(flux=start["flux"], dra=start["dra"], ddec=start["ddec"]))
    priors = {"comp.dra": Uniform(-50, 50), "comp.ddec": Uniform(-50, 50), "comp.flux": LogUniform(1e-4, 1), "star.diam": Uniform(0, 3)}
    noise = {"vis_scale": LogUniform(0.1, 10), "phi_scale": LogUniform(0.1, 10)}
else:
    arrays = {key: np.array(value) for key, value in request["data"].items()}
    legs = {f"i_cps{i + 1}": arrays["triangles"][:, i] for i in range(3)}
    same = {key: arrays[key] for key in ("u", "v", "wavel", "vis", "phi")}
    data = OIData({**same, **legs, "d_vis": arrays["dVis"], "d_phi": arrays["dPhi"], "v2_flag": True, "cp_flag": True})
    source = BinaryModelCartesian(**start)
    priors = {"dra": Uniform(-400, 400), "ddec": Uniform(-400, 400), "flux": LogUniform(1e-4, 1)}
    noise = None


def prepare():
    values = fit(source, priors, data, noise=noise).values
    return values, gauss_newton_mass(source, priors, data, values, noise=noise)


values, mass = prepare()
run = compiled_sampler(numpyro_model(source, priors, data, noise=noise), 500, 2000, init_to_value(values=values), **mass)
run(0, 1)
first = time.perf_counter() - began

rates, steps = [], []
for seed in (1, 2, 3):
    began = time.perf_counter()
    prepare()
    preparing = time.perf_counter() - began
    draws, seconds, leapfrogs = run(seed, 1)
    rates.append([smallest_ess(draws)[0] / spent for spent in (preparing + seconds, seconds)])
    steps.append(seconds / leapfrogs)
whole, sampling = np.median(rates, axis=0)
print(json.dumps({"first": first, "whole": whole, "sampling": sampling, "step": np.median(steps)}))
