"""Effective draws per second of numpyro, nutpie and stanli, with compilation left out."""

import json
import sys
import time
import warnings

import models
import numpy as np
import nutpie
import stanli
from compiled_nuts import compiled_sampler, smallest_ess

warnings.simplefilter("ignore")
request = json.load(sys.stdin)
name, data, chains = request["name"], request["data"], request["chains"]
WARMUP, DRAWS = 500, 1000


def numpyro_runner(**settings):
    arrays = {key: np.array(value) if isinstance(value, list) else value for key, value in data.items()}
    run = compiled_sampler(lambda: getattr(models, name)(arrays), WARMUP, DRAWS, **settings)
    return lambda seed: run(seed, chains)[:2]


def stan_data():
    groups = data.get("group", data.get("subject"))
    return data if groups is None else {**data, "N": len(groups), "index": [g + 1 for g in groups]}


def timed(sample, draws_of):
    def run(seed):
        began = time.perf_counter()
        result = sample(seed)
        seconds = time.perf_counter() - began
        return draws_of(result), seconds

    return run


def stanli_runner(metric):
    model = stanli.Model(stan_code=models.STAN[name], data=stan_data())
    settings = {"chains": chains, "warmup": WARMUP, "samples": DRAWS, "parallel_chains": 1, "refresh": 0, "metric": metric}
    return timed(lambda seed: model.sample(seed=seed + 1, **settings), lambda fit: {"all": fit.draws()})


def nutpie_runner(low_rank):
    """nutpie on stanli's native gradients, through the BridgeStan interface that both have."""
    source = stanli.bridgestan_model(stan_code=models.STAN[name], data=stan_data())
    library = nutpie._lib.StanLibrary(source.lib_path)
    model = nutpie._lib.StanModel(library, {}, {}, {}, 1, source.data, None)
    compiled = nutpie.compile_stan.CompiledStanModel(dims={}, _coords={}, code="", data=None, library=library, model=model)
    settings = {"chains": chains, "tune": WARMUP, "draws": DRAWS, "cores": 1, "progress_bar": False, "save_warmup": False}
    return timed(
        lambda seed: nutpie.sample(compiled, seed=seed, low_rank_modified_mass_matrix=low_rank, **settings),
        lambda trace: {key: value.values for key, value in trace.posterior.items()},
    )


RUNNERS = {
    "numpyro": numpyro_runner,
    "numpyro dense": lambda: numpyro_runner(dense_mass=True),
    "stanli": lambda: stanli_runner("diag_e"),
    "stanli dense": lambda: stanli_runner("dense_e"),
    "nutpie": lambda: nutpie_runner(False),
    "nutpie low-rank": lambda: nutpie_runner(True),
}

rates = {}
for label, make in RUNNERS.items():
    if label not in request["without"]:
        run = make()
        rates[label] = np.median([np.array(smallest_ess(draws)) / seconds for draws, seconds in map(run, range(request["seeds"]))], axis=0).tolist()
print(json.dumps(rates))
