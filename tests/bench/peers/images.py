"""virgil on the ring seen by AMI: its fit, its Gauss-Newton mass, and the time of a leapfrog step."""

import json
import sys
import time

import jax
import numpy as np
import numpyro.distributions as dist
from numpyro.infer import NUTS, init_to_value
from virgil.fields import GaussianField
from virgil.fitting import fit, gauss_newton_mass
from virgil.imaging import image_priors
from virgil.likelihood import numpyro_model
from virgil.models import Image, PointSource, System
from virgil.oidata import OIData

given = json.load(sys.stdin)
arrays, image, field = given["data"], given["image"], given["field"]
shape = (image["npix"],) * 2
amplitudes, phases = np.hsplit(np.reshape(arrays["operator"], (len(arrays["values"]), -1)), 2)
data = OIData({"u": -np.array(arrays["u"]), "v": -np.array(arrays["v"]), "wavelength_m": arrays["wavel"][0],
               "disco_coefficients": np.array(arrays["values"]), "disco_sigma": np.array(arrays["errors"]),
               "disco_logamp_model_operator": amplitudes, "disco_phase_model_operator": phases})
logarithm = GaussianField(np.zeros(shape), field["sigma"], field["length"], mean=np.reshape(field["mean"], shape))
scene = System(star=PointSource(), env=Image(logarithm, image["pixelScale"], np.reshape(image["support"], shape) > 0,
                                             flux=0.045, rotation_deg=image["rotation"]))
priors = {**image_priors(scene), "env.flux": dist.LogUniform(1e-3, 2)}


def compiled_apart(work):
    """The seconds of one call, less those that JAX reports for tracing and compiling."""
    compiling = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, seconds, **_: compiling.append(seconds) if "/compile/" in event else None)
    began = time.perf_counter()
    result = jax.block_until_ready(work())
    return max(0, time.perf_counter() - began - sum(compiling)), result


fitting, best = compiled_apart(lambda: fit(scene, priors, data))
massing, mass = compiled_apart(lambda: gauss_newton_mass(scene, priors, data, best.values, flat_coordinates=True))

model = numpyro_model(scene, priors, data, flat_coordinates=True)
kernel = NUTS(model, step_size=0.09, adapt_step_size=False, init_strategy=init_to_value(values=best.values), **mass)
transition = jax.jit(lambda state: kernel.sample(state, (), {}))
state = jax.block_until_ready(transition(kernel.init(jax.random.PRNGKey(0), 0)))
steps, began = 0, time.perf_counter()
for _ in range(given["draws"]):
    state = transition(state)
    steps += int(state.num_steps)
print(json.dumps({"preparing": fitting + massing, "step": (time.perf_counter() - began) / steps, "steps": steps,
                  "flux": float(best.values["env.flux"])}))
