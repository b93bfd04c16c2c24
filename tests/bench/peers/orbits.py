"""virgil's NUTS on an orbit, compiled and with its Gauss–Newton mass, from positions or from visibilities.

It has one coordinate for each element, with plain uniform priors on the angles.
"""

import json
import sys

import numpy as np
from compiled_nuts import compiled_sampler, smallest_ess
from numpyro.distributions import LogUniform, Uniform
from numpyro.infer import init_to_value
from virgil.fitting import fit, gauss_newton_mass
from virgil.likelihood import numpyro_model
from virgil.models import OrbitalBinary
from virgil.oidata import OIData
from virgil.orbits import KeplerOrbit, PositionData
from virgil.priors import IsotropicInclination

T_REF, N_WARMUP, N_SAMPLES = 60280.0, 500, 1000
request = json.load(sys.stdin)
start = {name.removeprefix("orbit."): float(value) for name, value in request["truth"].items()}
priors = {"period": LogUniform(100, 1e4), "ecc": Uniform(0, 1), "a_mas": LogUniform(1, 300), "inc": IsotropicInclination()}
priors |= {name: Uniform(0, 360) for name in ("omega", "Omega", "meanAnomaly")}


def orbit(v):
    return KeplerOrbit(v["period"], -v["meanAnomaly"] * v["period"] / 360, v["ecc"], v["inc"], v["omega"], v["Omega"], v["a_mas"], T_REF)


if "positions" in request:
    table = {key: np.array(value) for key, value in request["positions"].items()}
    covariance = np.tile(np.diag([table["dDra"], table["dDdec"]]) ** 2, (len(table["mjd"]), 1, 1))
    terms = [PositionData(table["mjd"], table["dra"], table["ddec"], covariance, t_ref=T_REF).term(orbit)]
    source, data = (lambda **_: None), ()
else:
    arrays = {key: np.array(value) for key, value in request["data"].items()}
    legs = {f"i_cps{i + 1}": arrays["triangles"][:, i] for i in range(3)}
    same = {key: arrays[key] for key in ("u", "v", "wavel", "vis", "phi", "mjd")}
    data = OIData({**same, **legs, "d_vis": arrays["dVis"], "d_phi": arrays["dPhi"], "v2_flag": True, "cp_flag": True})
    priors["flux"] = LogUniform(1e-3, 1)
    source, terms = (lambda **v: OrbitalBinary(orbit(v), v["flux"])), []

values = fit(source, priors, data, init=start, likelihoods=terms).values
mass = gauss_newton_mass(source, priors, data, values, likelihoods=terms)
model = numpyro_model(source, priors, data, likelihoods=terms)
run = compiled_sampler(model, N_WARMUP, N_SAMPLES, init_to_value(values=values), **mass)

results = []
for seed in (1, 2, 3):
    draws, seconds, leapfrogs = run(seed, 1)
    results.append([1e6 * seconds / leapfrogs, smallest_ess(draws)[0] / seconds])
print(json.dumps(dict(zip(("step", "rate"), np.median(results, axis=0)))))
