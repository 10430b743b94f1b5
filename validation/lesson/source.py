"""The lesson. Each `show_output` of a string is a cell, and so is the code between two of them.

Users keep the notebook across releases, so this file imports public names only.
"""

import numpy as np
import pandas as pd
from scipy import special, stats

from closedform import NormalInverseGamma
from validation import Case, calibrate, check, compare
from validation.lesson import figures
from validation.lesson.toolkit import (
    LessonData,
    compute_leave_one_out,
    create_axes,
    escape_markdown,
    format_number,
    load_temperatures,
    measure_convergence,
    measure_cost,
    sample_student_t,
    show_output,
    show_tabs,
)
from validation.report.figures import rank_histogram

SEED = 0
PYTHON = None  # or another environment, in which PyMC then runs

data = load_temperatures()
formula = "temp ~ time + I(time**2)"
is_calendar = True

lesson = LessonData.from_formula(formula, data, is_calendar)
design = lesson.fit.design
X = lesson.fit.rows.X
y = lesson.fit.rows.y
n, p = X.shape
rng = np.random.default_rng(SEED)
x_name = escape_markdown(lesson.x_name)
y_name = escape_markdown(design.response)

show_output(f"""
    A regression with normal errors and a conjugate prior has a posterior that can be written down. This
    lesson uses that to see what priors do, to catch common slips, and to put a price on MCMC. It ends
    where the exact answer stops being the useful one.

    The data are {n:,} rows{" of Seattle's daily high temperature in 2013, in °C, from NOAA" if is_calendar else ""}.
    The model is {escape_markdown(formula)}, with {p} coefficients.
    {f"Its plots run along {x_name}. Where one says *adjusted*, the other predictors are at middle values, and each dot is moved to match." if len(design.predictors) > 1 else ""}
""")

show_output(r"""
    ## 1. Choose a prior by looking at it

    The model and its conjugate prior are

    $$y \mid \beta, \sigma^2 \;\sim\; N(X\beta, \sigma^2 I)$$

    $$\beta \mid \sigma^2 \;\sim\; N(\mu_0, \sigma^2 \Omega_0^{-1})$$

    $$\sigma^2 \;\sim\; \text{InvGamma}(a_0, b_0)$$

    Few people can judge a precision matrix by eye, but anyone can judge a curve. So draw curves from the prior,
    and ask whether you could believe them. Each prior here centres on the flattest curve that the model allows, with
    $\Omega_0 = k X^\top X / n$: it is worth $k$ rows of data. So that the lesson runs on any data, that curve's
    level and the scale of the noise are borrowed from the data. In real work they come from what you knew before.
""")

sensible_k = lesson.suggest_prior_weight(X)
prior_weights = {"too vague": sensible_k / 1000, "sensible": sensible_k, "too sure": 10 * n}
views = {}
for label, k in prior_weights.items():
    prior = lesson.build_prior(X, k)
    lower, upper = prior.band(X)
    rms_error = np.sqrt(np.mean((y - X @ prior.update(X, y).mean) ** 2))
    caption = (
        f"With k = {k:,g}, the prior's 95% band for the curve runs from "
        f"{format_number(lower.min(), 3)} to {format_number(upper.max(), 3)}. "
        f"The data as measured run from {format_number(y.min(), 3)} to "
        f"{format_number(y.max(), 3)}. After the update, the curve misses them by "
        f"{format_number(rms_error, 3)} in root mean square."
    )
    views[label] = (lesson.plot_prior_curves(prior, 40, SEED), caption)
show_tabs("The prior is", views, selected="sensible")

show_output(r"""
    A vague prior is not neutral: it bets on absurd curves. The data outvote it, but part 5 shows the evidence
    paying for such bets. A prior that is worth more rows than we have outvotes the data. We keep the sensible one.

    ## 2. The update

    Multiply the prior by the likelihood. All that depends on $\beta$ is $\exp(-Q / (2\sigma^2))$, with

    $$Q = \|y - X\beta\|^2 + (\beta - \mu_0)^\top \Omega_0 (\beta - \mu_0)$$

    This is quadratic in $\beta$. Collect its terms:

    $$Q = \beta^\top (X^\top X + \Omega_0) \beta - 2 \beta^\top (X^\top y + \Omega_0 \mu_0) + \text{const}$$

    Call the first bracket $\Omega_n$ and the second $\Omega_n \mu_n$, and complete the square:

    $$Q = (\beta - \mu_n)^\top \Omega_n (\beta - \mu_n) + S$$

    where $S$ is the value of $Q$ at $\beta = \mu_n$. The exponential of the square, with the prior's factor
    $\sigma^{-p}$, is a normal density for $\beta$. What is left, $\sigma^{-n} \exp(-S / (2\sigma^2))$, joins the inverse
    gamma. So the posterior has the prior's form, and that is all that *conjugate* means. Books write it in two ways. The
    first thinks of the prior on $\sigma^2$ as $\nu_0$ earlier observations with variance $\sigma_0^2$.

    | Precision, scaled inverse-χ² | Covariance, inverse gamma |
    | --- | --- |
    | $\Omega_n = X^\top X + \Omega_0$ | $M_n = (X^\top X + M_0^{-1})^{-1}$ |
    | $\mu_n = \Omega_n^{-1} (X^\top y + \Omega_0 \mu_0)$ | $\mu_n = M_n (X^\top y + M_0^{-1} \mu_0)$ |
    | $\nu_n = \nu_0 + n$ | $a_n = a_0 + n/2$ |
    | $\nu_n \sigma_n^2 = \nu_0 \sigma_0^2 + S$ | $b_n = b_0 + S/2$ |

    To translate, use $M = \Omega^{-1}$, $a_0 = \nu_0 / 2$ and $b_0 = \nu_0 \sigma_0^2 / 2$. The least-squares estimate
    $\hat\beta$ solves $X^\top X \hat\beta = X^\top y$, so the posterior mean is an average of it and the prior
    mean, each weighted by its precision:

    $$\mu_n = (X^\top X + \Omega_0)^{-1} (X^\top X \hat\beta + \Omega_0 \mu_0)$$
""")

prior = lesson.build_prior(X, sensible_k)
posterior = prior.update(X, y)  # what the later parts use

k = sensible_k  # try others
mu_0 = prior.mean
omega_0 = k * X.T @ X / n
omega_n = X.T @ X + omega_0
mu_n = np.linalg.solve(omega_n, X.T @ y + omega_0 @ mu_0)
least_squares = lesson.fit.posterior.mean
means = {
    "prior mean": mu_0.round(10) + 0,  # adding 0 turns -0.0 into 0.0
    "least squares": least_squares,
    "weighted average": (n * least_squares + k * mu_0) / (n + k),
    "by the formula": mu_n,
    "posterior mean": lesson.build_prior(X, k).update(X, y).mean,
}
show_output(pd.DataFrame(means, design.names).T)

show_output(f"""
    Here the two precisions are proportional, so the weights are plain numbers: {n / (n + k):.2%} for the data
    and {k / (n + k):.2%} for the prior. For the noise, νₙ = {posterior.nu:g} and σₙ² = {format_number(posterior.s2, 4)}, which
    is the same as aₙ = {posterior.a:g} and bₙ = {format_number(posterior.b, 5)}.
""")

show_output("""
    ## 3. Two bands

    The *credible band* says where the mean curve is. The *prediction band* says where a new observation will
    fall, so it adds the noise. With more data the first shrinks to a line, and the second does not.
""")

bands = {"credible": posterior.band(X), "prediction": posterior.predictive(X).interval(0.95)}
coverage = {name: np.mean((lower <= y) & (y <= upper)) for name, (lower, upper) in bands.items()}
show_output(lesson.plot_bands(posterior))

show_output(f"""
    The 95% credible band holds **{coverage["credible"]:.0%}** of the data, and the 95% prediction band
    **{coverage["prediction"]:.0%}**. Only the second was meant to hold 95% of them.
""")

show_output(r"""
    ## 4. A derived quantity

    Write $u$ for the predictor, scaled to run from −1 to 1.
    A quadratic $\beta_0 + \beta_1 u + \beta_2 u^2$ turns at $u = -\beta_1 / (2\beta_2)$, where its value is
    $\beta_0 - \beta_1^2 / (4\beta_2)$. Neither has a textbook distribution, and neither needs one: work it out for
    each exact draw, and you have draws from its posterior. Both are ratios and have no mean, so quote quantiles.
""")

quadratic = lesson.build_quadratic_case()  # the regression of y on 1, u and u²
b0, b1, b2 = quadratic.posterior.sample(100_000, rng)["beta"].T
turning_u = -b1 / (2 * b2)
turning_y = b0 - b1**2 / (4 * b2)
u_median, u_lower, u_upper = np.quantile(turning_u, [0.5, 0.025, 0.975])
y_median, y_lower, y_upper = np.quantile(turning_y, [0.5, 0.025, 0.975])

peak_probability = np.mean(b2 < 0)
in_range_probability = np.mean(abs(turning_u) < 1)
is_well_determined = in_range_probability > 0.9 and not 0.025 < peak_probability < 0.975
extremum = "peak" if peak_probability > 0.5 else "trough"

turning_x = lesson.convert_to_x(turning_u)
x_plot = figures.histogram(turning_x, f"{lesson.x_name} at the {extremum}", create_axes())
y_plot = figures.histogram(turning_y, f"{design.response} at the {extremum}", create_axes())
show_tabs(f"The {extremum}'s", {"place": [x_plot], "value": [y_plot]})

show_output(f"""
    The curve bends downwards in {peak_probability:.1%} of the draws, and turns within the range of the data in {in_range_probability:.1%}.
    {"" if is_well_determined else "**So these data say little about a turning point**, and what follows only shows the method."}
    {"The year is warmest on" if is_calendar else f"A quadratic in {x_name} alone has its {extremum} at"}
    {lesson.format_x(u_median)} (95% interval: {lesson.format_x(u_lower)} to {lesson.format_x(u_upper)}), when the
    mean of {y_name} is {format_number(y_median, 4)} ({format_number(y_lower, 4)} to {format_number(y_upper, 4)}).

    All of this assumes that the curve is a quadratic. The next part asks whether it is.
""")

show_output(r"""
    ## 5. Shrinkage

    A polynomial of high degree can follow the noise, and swings wildly past the data. A prior with $\mu_0 = 0$ and $\Omega_0 = \lambda I$ holds it
    back, and then $Q = \|y - X\beta\|^2 + \lambda \|\beta\|^2$ is just what ridge regression minimises.

    Why zero? A coefficient of zero means that its term is absent, so shrinking towards zero is shrinking towards
    the simpler curve; and we have no reason to expect one sign more than the other. That does not hold for the
    intercept, so we centre $y$ and leave the intercept nearly free.
""")

max_degree = 7
P = lesson.build_powers(max_degree)
centred_y = y - y.mean()
noise_variance = lesson.estimate_noise_variance(P)


def build_ridge_prior(degree: int, penalty: float) -> NormalInverseGamma:
    precision = [1e-4] + [penalty] * degree
    return NormalInverseGamma(np.zeros(degree + 1), precision, nu=4, s2=noise_variance)


def compute_log_evidence(penalty: float) -> float:
    return build_ridge_prior(max_degree, penalty).log_evidence(P, centred_y)


best_penalty = max(10.0 ** np.arange(-12, 4), key=compute_log_evidence)
unshrunk = np.linalg.lstsq(P, centred_y)[0]
polynomial = lesson.build_polynomial_curve(max_degree)
views = {}
for penalty in (best_penalty, 100 * best_penalty, 10_000 * best_penalty):
    ridge_prior = build_ridge_prior(max_degree, penalty)
    shrunk = ridge_prior.update(P, centred_y).mean
    ridge = np.linalg.solve(P.T @ P + ridge_prior.precision, P.T @ centred_y)
    fitted = {
        "no shrinkage": y.mean() + polynomial.X @ unshrunk,
        "posterior mean": y.mean() + polynomial.X @ shrunk,
    }
    caption = (
        f"The largest coefficient goes from {format_number(abs(unshrunk[1:]).max(), 3)} "
        f"to {format_number(abs(shrunk[1:]).max(), 3)}. The posterior mean and the ridge "
        f"estimate differ by at most {abs(shrunk - ridge).max():.0e}."
    )
    views[f"λ = {penalty:g}"] = (figures.lines(polynomial, fitted, create_axes()), caption)
show_tabs(f"Shrink degree {max_degree} with", views, selected=list(views)[1])

show_output("""
    Which degree is best? The *evidence* is the probability of the data under the prior's predictions.
    *Leave-one-out* scores each row as predicted from all the others. Both are *log scores*, the log of the density that
    was given to what then happened, and both are exact here.
""")


def compute_scores(degree: int, penalty: float) -> dict[str, float]:
    powers = P[:, : degree + 1]
    ridge_prior = build_ridge_prior(degree, penalty)
    return {
        "evidence": ridge_prior.log_evidence(powers, centred_y),
        "leave-one-out": compute_leave_one_out(ridge_prior, powers, centred_y).sum(),
    }


degrees = pd.Index(range(max_degree + 1), name="degree")
scores = pd.DataFrame([compute_scores(degree, best_penalty) for degree in degrees], degrees)
vague_penalty = best_penalty / 10_000
score_changes = pd.Series(compute_scores(max_degree, vague_penalty)) - scores.loc[max_degree]
quadratic_deficit = scores["evidence"].max() - scores["evidence"][2]
show_output((scores - scores.max()).round(1).T)

show_output(f"""
    These are log scores below the best, at λ = {best_penalty:g}, which is the evidence's own choice for degree {max_degree}. The evidence
    picks degree {scores["evidence"].idxmax()} and leave-one-out degree {scores["leave-one-out"].idxmax()}; a gap of one or two means little.
    {f"The quadratic is {quadratic_deficit:.0f} behind, so the interval in part 4 is exact for a model that the data reject." if quadratic_deficit > 5 else "The quadratic is among the good ones."}

    Making the prior vague (λ = {vague_penalty:g}) at degree {max_degree} changes the log evidence by {score_changes["evidence"]:+.1f} and leave-one-out by
    {score_changes["leave-one-out"]:+.1f}. The evidence judges the prior too.
    {"Both treat the days as independent. Warm spells are not, and that flatters the higher degrees." if is_calendar else ""}
""")

show_output(r"""
    ## 6. Three classic slips

    With an exact posterior, code can be marked. `compare` tests draws against it, and seldom fails right
    ones. Here are draws for the quadratic, first right and then with a slip in them.

    - **The scale of σ².** $\sigma_n^2$ measures the scatter about the curve. The variance of $y$ also holds
      the curve's own rise and fall.
    - **The peak's value.** It is $\beta_0 - \beta_1^2 / (4\beta_2)$. The slip has a 2 for the 4.
    - **The band.** Predictions that leave out the noise give the credible band, and not the prediction band.
""")

exact = quadratic.posterior
right = exact.sample(2000, rng)
b0, b1, b2 = right["beta"].T
wrong_scale = NormalInverseGamma(exact.mean, exact.precision, nu=exact.nu, s2=y.var())
attempts = {
    "no slip": right,
    "the scale of σ²": wrong_scale.sample(2000, rng),
    "the peak's value": right | {"turning_value": b0 - b1**2 / (2 * b2)},
    "the band": right | {"y": right["beta"] @ lesson.build_powers(2).T},
}
verdicts = {name: compare(quadratic, draws) for name, draws in attempts.items()}
control_verdict, *slip_verdicts = verdicts.values()
caught_count = sum(verdict.status == "fail" for verdict in slip_verdicts)
show_tabs(
    "The slip is",
    {name: [verdict] for name, verdict in verdicts.items()},
    selected="the scale of σ²",
)

show_output(f"""
    At a false-alarm rate of {control_verdict.alpha:.0%}, the verdict caught {caught_count} of the
    {len(slip_verdicts)} slips. A slip is only seen where it changes the answer: the first does no harm if the
    curve is flat, nor the second if the peak is at u = 0.
""")

show_output("""
    ## 7. MCMC against exact

    Now forget the algebra, and give the model to samplers that know only its density. *Metropolis* takes random steps.
    *NUTS*, PyMC's own, follows the gradient; *nutpie* is a faster NUTS, here tuned to learn correlations. *ADVI* does not
    sample the posterior, but fits an approximation to it. The error is that
    of the posterior means and sds, in posterior sds, for one chain on one core. Lower and further left is better.
""")

case, _ = lesson.build_scaled_case(y)
nutpie_options = {"tune": 300, "adaptation": "low_rank"}
results = {
    "exact": measure_convergence(case, "exact", 100_000, SEED),
    "NUTS": measure_convergence(case, "pymc", 1000, SEED, {"tune": 500}, PYTHON),
    "tuned nutpie": measure_convergence(case, "nutpie", 10_000, SEED, nutpie_options, PYTHON),
    "Metropolis": measure_convergence(case, "metropolis", 5000, SEED, python=PYTHON),
    "ADVI": measure_convergence(case, "advi", 10_000, SEED, python=PYTHON),
}
time_plots = {
    "without compiling": [figures.race(results, compiling=False, ax=create_axes())],
    "with compiling": [figures.race(results, compiling=True, ax=create_axes())],
}
show_tabs("Time", time_plots)
final_results = pd.DataFrame({name: run.iloc[-1] for name, run in results.items()}).T
show_output(final_results.astype({"draws": int}))

show_output(f"""
    The columns and y were rescaled for the samplers.
    {f"The columns were also made orthogonal, as coefficients correlated at {abs(posterior.correlation - np.eye(p)).max():.6f} would keep us waiting for minutes. That is itself a cost of MCMC." if lesson.is_collinear else ""}
    The table has the end of each line. An MCMC error falls as one over the square root of the draws, once
    tuning is paid for. Exact draws fall at the same rate from a far earlier start, and the exact *formulas* have
    no error at all. ADVI fits independent normals, so more draws cannot take it below the error of that
    approximation: it ends at {final_results["error"]["ADVI"]:.2g}. Metropolis moves one coefficient at a time, so it crawls
    where they are correlated; here the strongest correlation is {abs(case.posterior.correlation - np.eye(p)).max():.2f}.

    How do the costs grow? These are simulated regressions with n rows and p coefficients.
""")

shapes_by_axis = {
    "rows, n (p = 5)": {size: (size, 5) for size in (100, 1000, 10_000, 50_000)},
    "coefficients, p (n = 1,000)": {size: (1000, size) for size in (2, 10, 50, 200)},
}
time_ratios = []
cost_plots = {}
for axis, shapes in shapes_by_axis.items():
    seconds = [measure_cost(*shape, SEED, PYTHON) for shape in shapes.values()]
    costs = pd.DataFrame(seconds, pd.Index(shapes, name=axis))
    time_ratios += list(costs["NUTS"] / costs["exact"])
    plot = figures.columns(costs, "seconds for 1,000 effective draws", log=True, ax=create_axes())
    cost_plots[axis] = [plot]
show_tabs("More", cost_plots)

show_output(f"""
    NUTS took {min(time_ratios):,.0f} to {max(time_ratios):,.0f} times as long. The exact route reads the data once, where
    NUTS reads it at every step. But the exact cost grows as np² + p³, and that of a NUTS step only as np.

    A sampler can also be tested with no exact answer, by *simulation-based calibration*. Draw a truth from the
    prior, simulate data from it, sample, and rank the truth among the draws. If the sampler is right, every rank is
    equally likely. The wrong sampler here counts each row twice.
""")


def counts_twice(case: Case, draws: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    wrong_posterior: NormalInverseGamma = case.posterior.update(**case.data)
    return wrong_posterior.sample(draws, rng)


calibrations = {
    "right": calibrate(case, "exact", simulations=1000, draws=99, seed=SEED),
    "wrong": calibrate(case, counts_twice, simulations=1000, draws=99, seed=SEED, workers=1),
}
rank_views = {
    name: (rank_histogram(verdict, "beta[0]", create_axes()), verdict)
    for name, verdict in calibrations.items()
}
show_tabs("The sampler is", rank_views, selected="wrong")

show_output("""
    The band shows how far a bar may stray by chance. A posterior that is too narrow leaves the truth in its tails too often, so its ranks form a ∪.

    ## 8. Where conjugacy ends

    Suppose that a faulty instrument spoils some rows. We fit on every other row, and predict the rest. The normal
    model still has an exact posterior. Errors with Student's t distribution expect a wild value now and then, but
    have no conjugate prior, so that model needs MCMC.
""")

jump = 12 * np.sqrt(posterior.s2)
is_outlier = np.arange(n) % 15 == 0
faulty_y = np.where(is_outlier, y + jump, y)

normal, transform = lesson.build_scaled_case(faulty_y, rows=slice(0, None, 2))
student = sample_student_t(normal, SEED, PYTHON)

# The log score of each held-out row under each model, on the scale of the case.
y_scale = y.std()
test_X = (X @ transform)[1::2]
test_y = faulty_y[1::2] / y_scale
log_t = stats.t.logpdf(test_y[:, None], student["nu"], test_X @ student["beta"].T, student["sigma"])
student_scores = special.logsumexp(log_t, axis=1, b=1 / log_t.shape[1])
gain = student_scores - normal.posterior.predictive(test_X).logpdf(test_y)

# Each model's coefficients on the original scale, and its distance from the clean fit.
betas = {
    "normal, exact": y_scale * transform @ normal.posterior.mean,
    "Student-t, MCMC": y_scale * transform @ student["beta"].mean(axis=0),
}
normal_shift, student_shift = (
    np.sqrt(np.mean((X @ (beta - posterior.mean)) ** 2)) for beta in betas.values()
)
curve = lesson.build_curve(faulty_y)
fitted = {name: curve.X @ beta for name, beta in betas.items()}
show_output(figures.lines(curve, fitted, create_axes()))
normal_verdict = check(normal, "nutpie", SEED, python=PYTHON)

show_output(f"""
    We added {format_number(jump, 3)} to {is_outlier.sum()} of the {n:,} rows. The normal model's curve is now {format_number(normal_shift, 3)} from the
    one fitted to the clean data, in root mean square, and its σ has gone from {format_number(posterior.s2**0.5, 3)} to
    {format_number(y_scale * normal.posterior.s2**0.5, 3)}. The Student-t curve is {format_number(student_shift, 3)} from it, with about
    {np.median(student["nu"]):.2g} degrees of freedom. On the held-out rows the Student-t model predicts
    **{"better" if gain.sum() > 0 else "worse"}**, by {abs(gain.sum()):.1f} in log score, with a standard error of {gain.std() * len(gain) ** 0.5:.1f}.

    Is the normal model's arithmetic at fault? Here is MCMC on that same model, checked against its exact posterior:
""")

show_output(normal_verdict)

show_output("""
    The exact posterior is exactly the wrong model's answer. So use conjugacy where the model is right, and to
    test your tools; use MCMC where a better model needs it.

    ## Try it yourself

    In the notebook:

    1. Raise `k` in part 2, until the posterior mean is halfway to the prior's. Could you have predicted that value?
    2. Add a slip of your own to `attempts` in part 6, such as `dict(right, sigma2=1.1 * right["sigma2"])`. How small can you make it before the verdict misses it?
    3. Shrink `jump` in part 8. When does the Student-t model's gain fall within its standard error?
""")
