"""numpyro's NUTS as one compiled function, which leaves out its set-up in Python and is the fastest way to run it."""

import time

import arviz as az
import jax
import numpy as np
from numpyro.infer import NUTS, init_to_uniform
from numpyro.infer.util import initialize_model


def smallest_ess(draws):
    """Bulk and tail, from arrays by name whose first axes are chain and draw. Constants are left out."""
    table = np.concatenate([np.reshape(x, (*np.shape(x)[:2], -1)) for x in draws.values()], axis=2)
    data = az.convert_to_dataset(table[..., table.std(axis=(0, 1)) > 1e-12])
    return [float(az.ess(data, method=method).x.min()) for method in ("bulk", "tail")]


def compiled_sampler(model, n_warmup, n_samples, init_strategy=init_to_uniform, **settings):
    """A function of a seed and a number of chains, which gives the draws, their seconds and their leapfrog steps."""
    info = initialize_model(jax.random.split(jax.random.key(0), 16), model, init_strategy=init_strategy)
    kernel = NUTS(potential_fn=info.potential_fn, **settings)

    def step(state, _):
        state = kernel.sample(state, (), {})
        return state, (state.z, state.num_steps)

    def chain(key, start):
        return jax.lax.scan(step, kernel.init(key, n_warmup, start), None, length=n_warmup + n_samples)[1]

    def arguments(number):
        return jax.random.key(number), jax.tree.map(lambda x: x[number % 16], info.param_info.z)

    compiled = jax.jit(chain).lower(*arguments(0)).compile()
    constrain = jax.jit(jax.vmap(info.postprocess_fn))

    def run(seed, chains):
        inputs = [arguments(seed * chains + i) for i in range(chains)]
        began = time.perf_counter()
        results = [jax.block_until_ready(compiled(*given)) for given in inputs]
        seconds = time.perf_counter() - began
        kept = [constrain(jax.tree.map(lambda x: x[n_warmup:], z)) for z, _ in results]
        return jax.tree.map(lambda *x: np.stack(x), *kept), seconds, sum(int(steps.sum()) for _, steps in results)

    return run
