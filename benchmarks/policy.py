"""Does a policy that reads the latent outlast one trained with domain randomisation? Simulated.

Trains four policies for each seed in the Gymnasium environment, tries them on an ageing MuJoCo arm,
prints their errors and draws docs/policy.png.

The task is a residual torque at 50 Hz above each joint's PD loop, scored at the links. The four
policies differ only in their ages and latent, as `policy_training.VARIANTS` says. Each is a
perceptron with two layers of 64, shared by all joints, and gets 1,000 updates. Their gradients are
approximate, none reads the latent's confidence, and settings were chosen on other seeds.

Each seed has its own arm, with rigid gears, an exact URDF, and no heat or payload. By the end of
life its dry friction is 30-80% up, its viscous friction 20-70%, and its backlash has gone from 1
arcminute to between 3 and 7.

The twin gets motor-side signals at 500 Hz and a constant temperature, and makes its baseline from
48 s of the new arm. At each age it watches 16 s of another program, and goes on while the
conditioned policy is scored. It is then restarted, so that its corrections apply at once, and adds
them to the first policy. Last, it is given each backlash with errors of 5%. Every policy is scored
on the same 8 s. The twin sees four ages and nothing between, and would take such steps for a change
of unit, so its `friction_warning` is 0.9. Rows that use it vary by about 1% between runs.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from policy_training import VARIANTS, Policies, train
from policy_trials import AGES, Life
from scipy import stats

from twin_node.model.latent import SHIFTS

ROOT = Path(__file__).resolve().parents[1]
CACHE, FIGURE = ROOT / "build" / "policy", ROOT / "docs" / "policy.png"
SEEDS = (1, 2, 3, 4, 5)  # The settings were chosen on seeds 100 to 102.
LINES = {  # Label, colour and style.
    "new": ("Trained on new joints", "#777777", "-"),
    "corrected": ("The same, with corrections", "#777777", "--"),
    "randomised": ("Randomised", "#d55e00", "-"),
    "conditioned": ("Conditioned on the twin's latent", "#0072b2", "-"),
    "truth": ("Told the truth", "#009e73", ":"),
}
SOURCES = {
    "conditioned": "Conditioned | The twin's latent",
    "exact": "Conditioned | The true latent",
    "exact_friction": "Conditioned | The true latent, with zero for backlash",
    "gauged": "Told the truth | The twin's latent, after backlash was read by hand",
}


def policies(variant, cached):
    path = CACHE / f"{variant}.pt"
    if not (cached and path.exists()):
        began = time.process_time()
        CACHE.mkdir(parents=True, exist_ok=True)
        torch.save(train(variant, SEEDS).layers, path)
        print(f"Trained {variant} in {time.process_time() - began:.0f} s of one core", flush=True)
    return Policies(torch.load(path))


def difference(errors, one, other, age):
    """The mean over seeds, which are paired, and half of its 95% interval."""
    each = errors[one][:, age] - errors[other][:, age]
    half = stats.t.ppf(0.975, len(each) - 1) * stats.sem(each)
    return f"{each.mean():+.3f} ± {half:.3f} mrad"


def report(errors, lives):
    print("\nRMS error of the links in mrad: mean ± standard deviation over the seeds\n")
    print("| Policy |", " | ".join(f"Age {age:g}" for age in AGES), "|")
    print("|---" * (1 + len(AGES)) + "|")
    for name, (label, *_) in LINES.items():
        cells = (f"{each.mean():.3f} ± {each.std(ddof=1):.3f}" for each in errors[name].T)
        print(f"| {label} |", " | ".join(cells), "|")

    print("\n| Differences are paired, with 95% intervals | Result |\n|---|---|")
    for title, *pair in (
        ("The gap at end of life: randomised less truth", "randomised", "truth", -1),
        ("Conditioned less randomised, at end of life", "conditioned", "randomised", -1),
        ("Conditioned less randomised, when new", "conditioned", "randomised", 0),
        ("Conditioned less trained on new joints, when new", "conditioned", "new", 0),
    ):
        print(f"| {title} | {difference(errors, *pair)} |")

    print("\n| Policy | Is fed | Gap closed | By seed |\n|---|---|---|---|")
    blind, told = errors["randomised"][:, -1], errors["truth"][:, -1]
    for name, source in SOURCES.items():
        gain, gap = blind - errors[name][:, -1], blind - told
        by_seed = ", ".join(f"{share:.0%}" for share in gain / gap)
        print(f"| {source} | {gain.mean() / gap.mean():.0%} | {by_seed} |")

    true = np.concatenate([life.true[-1] for life in lives])
    published = np.concatenate([life.published[-1] for life in lives])
    print("\n| Latent at end of life |", " | ".join(SHIFTS), "|\n" + "|---" * 6 + "|")
    for title, row in (
        ("True, mean", true.mean(0)),
        ("Published, mean", published.mean(0)),
        ("RMS error", np.sqrt(np.mean((published - true) ** 2, 0))),
    ):
        print(f"| {title} |", " | ".join(f"{value:.2f}" for value in row), "|")
    if stale := sum(life.stale for life in lives):
        print(f"\nThe estimator was late in {stale} corrected cycles. Rerun on an idle machine.")


def draw(errors):
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, (label, colour, style) in LINES.items():
        each = errors[name]
        axes.plot(AGES, each.mean(0), style, color=colour, label=label, marker="o", markersize=4)
        axes.fill_between(AGES, each.min(0), each.max(0), color=colour, alpha=0.1, linewidth=0)
    axes.set(xlabel="Age, as a share of life", ylabel="RMS tracking error, mrad", ylim=(0, None))
    axes.set_title(f"Simulated arm: mean and range of {len(SEEDS)} seeds", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(FIGURE, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cached", action="store_true", help="train only what build/policy/ does not hold"
    )
    parser.add_argument("--no-thermometers", action="store_true", help="and draw no figure")
    arguments = parser.parse_args()
    cached, thermometers = arguments.cached, not arguments.no_thermometers
    torch.set_num_threads(1)
    trained = {variant: policies(variant, cached) for variant in VARIANTS}
    lives = []
    for index, seed in enumerate(SEEDS):
        began, own = time.monotonic(), {name: each[index] for name, each in trained.items()}
        with tempfile.TemporaryDirectory() as folder:
            lives.append(Life(seed, own, Path(folder), thermometers).live())
        print(f"Tried seed {seed} in {time.monotonic() - began:.0f} s", flush=True)
    errors = {name: np.array([life.errors[name] for life in lives]) for name in LINES | SOURCES}
    report(errors, lives)
    if thermometers:
        draw(errors)


if __name__ == "__main__":
    main()
