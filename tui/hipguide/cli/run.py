"""`hipguide run`"""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click
import msgspec

from hipguide.backends.placement import Where, chosen_product
from hipguide.cli import complete
from hipguide.cli.common import (
    Seconds,
    build_options,
    console,
    finding_options,
    json_option,
    kernels_option,
    print_blocks,
    print_json,
    progress_bar,
    variant_option,
    warn,
    warn_each,
    where_options,
)
from hipguide.cli.run_products import compare_products
from hipguide.compiler.build import Build
from hipguide.display.export import as_csv
from hipguide.display.report import run_findings, run_report, sweep_report
from hipguide.display.text import plain
from hipguide.errors import HipguideError, UsageError, warnings_to
from hipguide.findings import Severity
from hipguide.ladders.folders import OwnStep
from hipguide.ladders.own import origin_of
from hipguide.ladders.sizes import format_size
from hipguide.ladders.steps import Step, ladder_names, steps_of
from hipguide.messages import RunRequest
from hipguide.results import history
from hipguide.results.accounts import Account, accounts, stored_runs
from hipguide.results.ladder_estimates import LadderEstimates, gathered, of_run
from hipguide.results.runs import Run, StepResult
from hipguide.worker.client import GPU_SECONDS, Runner
from hipguide.worker.sweep import Sweeper

CHART_WIDTH = 100


@click.command()
@click.argument(
    "ladders", nargs=-1, metavar="[LADDER]...", shell_complete=complete.ladders_or_steps
)
@click.option("--all", "everything", is_flag=True, help="Run every ladder.")
@click.option("--list", "listing", is_flag=True, help="List the ladders and their steps.")
@click.option(
    "--step",
    "steps",
    multiple=True,
    metavar="STEP",
    shell_complete=complete.steps,
    help="Only this step. Repeatable.",
)
@kernels_option
@click.option("--size", metavar="N|MxNxK", help="Such as 1e6, 2^28 or 4096x4096x1024.")
@variant_option
@build_options
@click.option(
    "--timeout",
    type=Seconds(),
    help=f"Stop a step whose job takes longer. On a GPU, {GPU_SECONDS:g} by default.",
)
@click.option("--sweep", is_flag=True, help="Run at many sizes up to this one, and chart them.")
@click.option("--products", is_flag=True, help="Compare a step's estimates across AMD's GPUs.")
@click.option("--once", is_flag=True, help="Launch one step once, in this process, for a profiler.")
@click.option("--no-estimate", is_flag=True, help="Do not estimate the steps on an AMD GPU.")
@finding_options
@click.option("--csv", "to_csv", is_flag=True, help="Print CSV.")
@json_option
@where_options
def command(
    ladders: tuple[str, ...],
    everything: bool,
    listing: bool,
    steps: tuple[str, ...],
    kernels: tuple[Path, ...],
    size: str | None,
    variant: str | None,
    defines: dict[str, str],
    build: Build,
    timeout: float | None,
    sweep: bool,
    products: bool,
    once: bool,
    no_estimate: bool,
    ignore: tuple[str, ...],
    fail_on: Severity,
    minor: bool,
    to_csv: bool,
    as_json: bool,
    where: Where,
) -> None:
    """Compile, check, time and chart the steps of a ladder.

    A ladder is one problem with a kernel for each step of its optimization. LADDER is a name from
    --list, a LADDER/STEP such as gemm/naive, or the folder of a ladder of your own.
    """
    _refuse_clashes(
        ("--json", "--csv", as_json and to_csv),
        ("--list", "--csv", listing and to_csv),
        ("--once", "--sweep", once and sweep),
        ("--products", "--sweep", products and sweep),
        ("--products", "--once", products and once),
        ("--products", "--no-estimate", products and no_estimate),
        ("--products", "--csv", products and to_csv),
        ("--products", "--size", products and size is not None),
        ("a ladder", "--all", bool(ladders) and everything),
    )
    if once and where.launcher is not None:
        raise UsageError("--once runs in this process. Put the launcher in front of the profiler.")
    if once and timeout:
        warn("--once runs in this process, where --timeout cannot stop it.")
    if listing and not ladders:
        _list([steps_of(name) for name in ladder_names()], as_json=as_json)
        return

    if once:  # HIP loads first: NumPy brings the system's libstdc++, which may be too old for ROCm
        from hipguide.hardware.detect import detect

        detect()
    from hipguide.worker.request import make_request

    requests = [
        make_request(
            name,
            where,
            steps=steps,
            kernels=kernels,
            size=size,
            variant=variant,
            defines=defines,
            build=build,
        )
        for name in (ladder_names() if everything else _named(ladders, kernels))
    ]
    requests = [
        msgspec.structs.replace(request, ignore=ignore, estimates=not no_estimate)
        for request in requests
    ]
    if listing:
        _list([request.steps for request in requests], as_json=as_json)
        return
    if products:
        compare_products(requests, timeout, as_json=as_json)
        return

    runs: list[Run] = []
    judged: list[StepResult] = []  # the steps whose findings count
    stop = None  # such as the loss of the node, which keeps what has finished
    for request in requests:
        task = (Sweeper if sweep else Runner)(request, timeout)
        try:
            new = [_run_once(requests, len(kernels))] if once else _follow(task, request)
        except HipguideError as error:
            new, stop = task.runs, error
        warn_each(task.warning)
        steps_to_judge = _to_judge(request, new, asked=minor or fail_on != "error")
        judged += (each for run in new for each in run.steps if each.name in steps_to_judge)
        if new and not (as_json or to_csv):
            _print_report(new, request, first=not runs)
            largest = max(new, key=lambda run: run.bytes_moved)
            print_blocks(run_findings(largest, steps_to_judge.values(), minor=minor))
        runs += new
        if stop:
            break
    if runs and (as_json or to_csv):
        click.echo(history.encode(runs) if as_json else as_csv(runs).encode(), nl=False)
        for note in dict.fromkeys(note for run in runs for note in run.notes):
            warn(note)
    if stop:
        raise stop
    if any(step.failed for run in runs for step in run.steps):
        raise click.exceptions.Exit(1)
    if any(finding.reaches(fail_on) for step in judged for finding in step.findings):
        warn(f"A finding reached --fail-on {fail_on}.")
        raise click.exceptions.Exit(1)
    if fail_on != "error" and any(step.median_ms and not step.bound for step in judged):
        raise UsageError(
            f"Only the emulator gives findings, so --fail-on {fail_on} needs --backend emulator."
        )


def _to_judge(request: RunRequest, runs: list[Run], *, asked: bool) -> dict[str, Step]:
    """The user's own steps by name, and those of ours that have a warning, as after a `-D`.

    Many of ours are slow on purpose, so their advice counts only if `asked`.
    """
    results = (each for run in runs for each in run.steps)
    warned = {each.name for each in results if any(f.reaches("warning") for f in each.findings)}
    own = [step for step in request.steps if isinstance(step, OwnStep)]
    wanted = own or (request.steps if asked else ())
    return {step.name: step for step in request.steps if step in wanted or step.name in warned}


def _refuse_clashes(*pairs: tuple[str, str, bool]) -> None:
    for one, other, both in pairs:
        if both:
            raise UsageError(f"Choose {one} or {other}, not both.")


def _named(ladders: tuple[str, ...], kernels: tuple[Path, ...]) -> tuple[str, ...]:
    """A copy of a step names its own ladder."""
    for name in ladders:
        if Path(name).suffix and Path(name).is_file():
            raise UsageError(f"{name} is a file, and no ladder. Put --kernel in front of it.")
    if ladders:
        return ladders
    if not kernels:
        raise UsageError("Name a ladder, such as reduction, or give --all. --list shows them.")
    if origin := origin_of(kernels[0]):
        return (origin,)
    raise UsageError(
        f"{kernels[0]} is no copy of a step, so name the ladder whose problem it solves.\n"
        "--list shows them, and hipguide new makes a copy."
    )


def _list(ladders: list[tuple[Step, ...]], *, as_json: bool) -> None:
    if as_json:
        entries = [{"name": steps[0].ladder, "steps": [s.name for s in steps]} for steps in ladders]
        print_json({"ladders": entries})
        return
    width = max(len(step.name) for steps in ladders for step in steps)
    for steps in ladders:
        click.secho(steps[0].ladder, bold=True)
        for step in steps:
            click.echo(plain(f"  {step.name:{width}}  {step.title}"))


def _print_report(runs: list[Run], request: RunRequest, *, first: bool) -> None:
    out = console()
    width = min(out.width, CHART_WIDTH)
    if not first:
        out.print()
    if len(runs) == 1:
        (run,) = runs
        beside = _estimates(run, request), _recorded_times(run, request)
        for_nvidia = [step.name for step in request.steps if step.is_for_nvidia]
        out.print(run_report(run, width, _accounts(run, request), *beside, for_nvidia))
        return
    out.print(sweep_report(runs, width))
    for note in runs[0].notes:  # such as why a GPU goes unused
        warn(note)


def _accounts(run: Run, request: RunRequest) -> dict[str, Account]:
    """Those of the request's steps, whose children need not have been run."""
    bundled = request.ladder_code is None
    steps = (*(steps_of(run.ladder) if bundled else ()), *request.steps)
    by_name = {step.name: step for step in steps}
    return accounts(list(by_name.values()), run, stored_runs(run.ladder, bundled=bundled))


def _estimates(run: Run, request: RunRequest) -> LadderEstimates | None:
    """The run's own estimates. An NVIDIA GPU makes none, so its times get the recorded ones."""
    as_shipped = request.ladder_code is None and not request.defines
    if not (run.backend == "cuda" and as_shipped and request.estimates):
        return of_run(run)
    passed = [step for step in request.steps if (ran := run.step(step.name)) and ran.median_ms]
    gpu = chosen_product(request.where).name
    return gathered(passed, gpu, run.variant, run.operation) if passed else None


def _recorded_times(run: Run, request: RunRequest) -> Run | None:
    """The GPU's run that ships, with only the steps whose code and input the emulator just had."""
    if run.timed or request.ladder_code is not None or request.defines:
        return None
    code = {(step.name, step.source_hash) for step in run.steps}
    for recorded in history.recorded(run.ladder):
        steps = tuple(s for s in recorded.steps if s.median_ms and (s.name, s.source_hash) in code)
        if steps and recorded.variant == run.variant:
            return replace(recorded, steps=steps)
    return None


def _follow(task: Runner | Sweeper, request: RunRequest) -> list[Run]:
    with (
        progress_bar(request.ladder, len(request.steps)) as show,
        closing(task.progress()) as updates,
    ):
        for update in updates:
            if now := update.working:
                where = f"{request.ladder}/{now.step} at {format_size(update.run.size)}"
                show(len(update.run.steps), f"{where}: {now.phase}")
    return task.runs


def _run_once(requests: list[RunRequest], own: int) -> Run:
    """The last `own` steps are the user's files, and the profiler is to see them alone."""
    request, *others = requests
    steps = request.steps[-own:] if own else request.steps
    if others or len(steps) > 1:
        raise UsageError("--once takes one step: one LADDER/STEP, --step or --kernel.")

    from hipguide.measure.session import run_once

    with warnings_to(warn):
        return run_once(msgspec.structs.replace(request, steps=steps))
