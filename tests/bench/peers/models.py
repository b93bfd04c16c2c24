"""The benchmark posteriors, for numpyro and for Stan. The data are those that the cobnut models get."""

import jax
import jax.numpy as jnp
from numpyro import deterministic, factor, sample
from numpyro.distributions import (
    Beta, Gamma, HalfCauchy, HalfNormal, ImproperUniform, LKJCholesky, Normal, Poisson, Uniform, constraints,
)


def flat(support, *shape):
    return ImproperUniform(support, (), shape)


def eight_schools_noncentered(d):
    z = sample("z", Normal().expand([8]))
    theta = deterministic("theta", sample("mu", Normal(0, 5)) + sample("tau", HalfCauchy(5)) * z)
    sample("y", Normal(theta, d["sigma"]), obs=d["y"])


def regression(columns, y, sigma_prior):
    design = jnp.stack([jnp.ones(len(y)), *columns], axis=1)
    beta = sample("beta", flat(constraints.real_vector, design.shape[1]))
    sample("y", Normal(design @ beta, sample("sigma", sigma_prior)), obs=y)


def kidscore_interaction(d):
    regression([d["mom_hs"], d["mom_iq"], d["mom_hs"] * d["mom_iq"]], d["kid_score"], HalfCauchy(2.5))


def nes2000(d):
    ages = [d["age_discrete"] == k for k in (2, 3, 4)]
    regression([d["real_ideo"], d["race_adj"], *ages, d["educ1"], d["gender"], d["income"]], d["partyid7"], flat(constraints.positive))


def sblrc(d):
    beta = sample("beta", Normal(0, 10).expand([d["D"]]))
    sample("y", Normal(d["X"] @ beta, sample("sigma", HalfNormal(10))), obs=d["y"])


def arK(d):
    order, y = d["K"], d["y"]
    lags = jnp.stack([y[order - k : -k] for k in range(1, order + 1)], axis=1)
    mean = sample("alpha", Normal(0, 10)) + lags @ sample("beta", Normal(0, 10).expand([order]))
    sample("y", Normal(mean, sample("sigma", HalfCauchy(2.5))), obs=y[order:])


def garch11(d):
    mu, alpha0 = sample("mu", flat(constraints.real)), sample("alpha0", flat(constraints.positive))
    alpha1 = sample("alpha1", Uniform(0, 1))
    beta1 = deterministic("beta1", (1 - alpha1) * sample("share", Uniform(0, 1)))
    factor("jointly_flat", jnp.log1p(-alpha1))
    first = jnp.asarray(d["sigma1"] ** 2)
    _, later = jax.lax.scan(lambda v, drive: (drive + beta1 * v,) * 2, first, alpha0 + alpha1 * (d["y"][:-1] - mu) ** 2)
    sample("y", Normal(mu, jnp.sqrt(jnp.append(first, later))), obs=d["y"])


def low_dim_gauss_mix(d):
    mu = sample("mu", flat(constraints.ordered_vector, 2))
    factor("mu_prior", Normal(0, 2).log_prob(mu).sum())
    sigma, theta = sample("sigma", HalfNormal(2).expand([2])), sample("theta", Beta(5, 5))
    parts = [jnp.log(weight) + Normal(mu[k], sigma[k]).log_prob(d["y"]) for k, weight in enumerate([theta, 1 - theta])]
    factor("y", jnp.logaddexp(*parts).sum())


def gp_pois_regr(d):
    rho, alpha = sample("rho", Gamma(25, 4)), sample("alpha", HalfNormal(2))
    covariance = alpha**2 * jnp.exp(-((d["x"][:, None] - d["x"]) ** 2) / (2 * rho**2)) + 1e-10 * jnp.eye(d["N"])
    f = deterministic("f", jnp.linalg.cholesky(covariance) @ sample("z", Normal().expand([d["N"]])))
    sample("k", Poisson(jnp.exp(f)), obs=d["k"])


def varying_intercept(d):
    alpha = sample("alpha", Normal(sample("mu", Normal(0, 5)), sample("tau", HalfNormal(2))).expand([d["groups"]]))
    mean = alpha[d["group"]] + sample("beta", Normal(0, 5)) * d["x"]
    sample("y", Normal(mean, sample("sigma", HalfNormal(2))), obs=d["y"])


def theophylline(d):
    mu, omega = sample("mu", Normal(jnp.array([0.4, -3.2, -0.8]), 0.5)), sample("omega", HalfNormal(1).expand([3]))
    effects = sample("z", Normal().expand([12, 3])) @ sample("L", LKJCholesky(3, 2)).T
    ka, clearance, volume = jnp.exp(mu + omega * effects)[d["subject"]].T
    ke = clearance / volume
    mean = d["dose"] * ka / (volume * (ka - ke)) * (jnp.exp(-ke * d["time"]) - jnp.exp(-ka * d["time"]))
    sample("conc", Normal(mean, sample("sigma", HalfNormal(1))), obs=d["conc"])


STAN = {
    "eight_schools_noncentered": """
        data { vector[8] y, sigma; }
        parameters { real mu; real<lower=0> tau; vector[8] z; }
        transformed parameters { vector[8] theta = mu + tau * z; }
        model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); z ~ std_normal(); y ~ normal(theta, sigma); }""",
    "kidscore_interaction": """
        data { int N; vector[N] kid_score, mom_hs, mom_iq; }
        transformed data { matrix[N, 3] X = append_col(append_col(mom_hs, mom_iq), mom_hs .* mom_iq); }
        parameters { real a; vector[3] b; real<lower=0> sigma; }
        model { sigma ~ cauchy(0, 2.5); kid_score ~ normal_id_glm(X, a, b, sigma); }""",
    "nes2000": """
        data { int N; vector[N] partyid7, real_ideo, race_adj, educ1, gender, income; array[N] int age_discrete; }
        transformed data {
          matrix[N, 8] X;
          for (i in 1:N) X[i] = [real_ideo[i], race_adj[i], age_discrete[i] == 2, age_discrete[i] == 3,
                                 age_discrete[i] == 4, educ1[i], gender[i], income[i]];
        }
        parameters { real a; vector[8] b; real<lower=0> sigma; }
        model { partyid7 ~ normal_id_glm(X, a, b, sigma); }""",
    "sblrc": """
        data { int N, D; matrix[N, D] X; vector[N] y; }
        parameters { vector[D] b; real<lower=0> sigma; }
        model { b ~ normal(0, 10); sigma ~ normal(0, 10); y ~ normal_id_glm(X, 0, b, sigma); }""",
    "arK": """
        data { int K, T; vector[T] y; }
        transformed data { matrix[T - K, K] X; for (k in 1:K) X[:, k] = y[K + 1 - k:T - k]; vector[T - K] later = y[K + 1:T]; }
        parameters { real a; vector[K] b; real<lower=0> sigma; }
        model { a ~ normal(0, 10); b ~ normal(0, 10); sigma ~ cauchy(0, 2.5); later ~ normal_id_glm(X, a, b, sigma); }""",
    "garch11": """
        data { int T; vector[T] y; real sigma1; }
        parameters { real mu; real<lower=0> a0; real<lower=0, upper=1> a1; real<lower=0, upper=1 - a1> b1; }
        model {
          vector[T] drive = a0 + a1 * square(y - mu);
          vector[T] v;
          v[1] = square(sigma1);
          for (t in 2:T) v[t] = drive[t - 1] + b1 * v[t - 1];
          y ~ normal(mu, sqrt(v));
        }""",
    "low_dim_gauss_mix": """
        data { int N; vector[N] y; }
        parameters { ordered[2] mu; vector<lower=0>[2] s; real<lower=0, upper=1> theta; }
        model {
          mu ~ normal(0, 2); s ~ normal(0, 2); theta ~ beta(5, 5);
          for (i in 1:N) target += log_mix(theta, normal_lpdf(y[i] | mu[1], s[1]), normal_lpdf(y[i] | mu[2], s[2]));
        }""",
    "gp_pois_regr": """
        data { int N; array[N] real x; array[N] int k; }
        parameters { real<lower=0> rho, alpha; vector[N] z; }
        transformed parameters { vector[N] f = cholesky_decompose(add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-10)) * z; }
        model { rho ~ gamma(25, 4); alpha ~ normal(0, 2); z ~ std_normal(); k ~ poisson_log(f); }""",
    "varying_intercept": """
        data { int groups, N; array[N] int index; vector[N] x, y; }
        transformed data { matrix[N, 1] X = rep_matrix(x, 1); }
        parameters { real mu; real<lower=0> tau, sigma; vector[groups] alpha; vector[1] b; }
        model {
          mu ~ normal(0, 5); tau ~ normal(0, 2); sigma ~ normal(0, 2); b ~ normal(0, 5);
          alpha ~ normal(mu, tau); y ~ normal_id_glm(X, alpha[index], b, sigma);
        }""",
    "theophylline": """
        data { int N; array[N] int index; vector[N] dose, time, conc; }
        parameters { vector[3] mu; vector<lower=0>[3] omega; cholesky_factor_corr[3] L; matrix[12, 3] z; real<lower=0> sigma; }
        model {
          matrix[12, 3] theta = exp(rep_matrix(mu', 12) + z * diag_pre_multiply(omega, L)');
          vector[N] ka = col(theta, 1)[index];
          vector[N] V = col(theta, 3)[index];
          vector[N] ke = col(theta, 2)[index] ./ V;
          mu ~ normal([0.4, -3.2, -0.8]', 0.5); omega ~ std_normal(); L ~ lkj_corr_cholesky(2);
          to_vector(z) ~ std_normal(); sigma ~ std_normal();
          conc ~ normal(dose .* ka ./ (V .* (ka - ke)) .* (exp(-ke .* time) - exp(-ka .* time)), sigma);
        }""",
}
