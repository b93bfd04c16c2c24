"""virgil's default guide. It compiles again in every call, so its steps are also timed apart, from inside."""

import json
import sys
import time
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import optax
from virgil.coverage import nrm_oidata
from virgil.fitting import fit
from virgil.models import BinaryModelCartesian
from virgil.svi import variational

STEPS = 3000


def with_residuals(priors, residuals, start):
    return (lambda **_: None, priors, ()), {"likelihoods": [residuals], "start": start}


def binary():
    data = nrm_oidata().with_model(BinaryModelCartesian(120.0, -80.0, 0.02), key=jax.random.PRNGKey(0))
    box = dist.Uniform(-400.0, 400.0)
    problem = BinaryModelCartesian(110.0, -70.0, 0.01), {"dra": box, "ddec": box, "flux": dist.LogUniform(1e-4, 1.0)}, data
    return problem, {"start": fit(*problem)}


PROBLEMS = {
    "banana": lambda: with_residuals(
        {"x": dist.Uniform(-10.0, 10.0), "y": dist.Uniform(-10.0, 10.0)},
        lambda v: jnp.stack([v["x"], (v["y"] - v["x"] ** 2 / 2) / 0.3]),
        {"x": 0.0, "y": 0.0},
    ),
    "ridge": lambda: with_residuals(
        {"a": dist.LogUniform(0.01, 100.0), "b": dist.LogUniform(0.01, 100.0)},
        lambda v: jnp.stack([(v["a"] * v["b"] - 1) / 0.05, jnp.log(v["a"]) / 1.5]),
        {"a": 1.0, "b": 1.0},
    ),
    "bounded scale": lambda: with_residuals(
        {"s": dist.LogUniform(1e-3, 1.0), "m": dist.Uniform(-1.0, 1.0)},
        lambda v: jnp.stack([(v["s"] - 0.03) / 0.03, (v["m"] + 3 * v["s"] - 0.3) / 0.1]),
        {"s": 0.03, "m": 0.2},
    ),
    "binary": binary,
}


def clock(times):
    """An optimiser stage that changes nothing, and notes the time at the first and last steps."""

    def update(updates, step, params=None):
        def note():
            jax.debug.callback(lambda _: times.append(time.perf_counter()), step)

        jax.lax.cond((step == 0) | (step == STEPS - 1), note, lambda: None)
        return updates, step + 1

    return optax.GradientTransformation(lambda _: jnp.zeros((), int), update)


def measure(name):
    problem, options = PROBLEMS[name]()
    times = []
    optimizer = optax.chain(optax.adam(3e-3), clock(times))
    began = time.perf_counter()
    result = variational(*problem, **options, steps=STEPS, optimizer=optimizer, flat_coordinates=True)
    widths = {site: float(np.std(draws)) for site, draws in result.samples.items()}
    return {"call": time.perf_counter() - began, "steps": times[-1] - times[-2], "sd": widths}


warnings.simplefilter("ignore")
print(json.dumps({name: measure(name) for name in json.load(sys.stdin)}))
