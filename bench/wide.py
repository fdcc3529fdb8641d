"""Every public function and command, on small, large and real inputs: `python -m bench.wide`."""

import argparse
import os
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
import pandas as pd

import omicsieve as osv
from bench import inputs, machine
from bench.speed.harness import duration
from bench.studies.common import print_table

Job = Callable[[], object]
Jobs = Iterator[tuple[str, Job]]
SECONDS_A_JOB = 0.2
GENES_BY_SAMPLES = {50: 300, 500: 3000, 5000: 500}
# Above this, work on whole kernel matrices takes minutes by its nature, and is left out.
MOST_SAMPLES_CUBED = 1000


def outcomes(y: np.ndarray) -> dict[str, object]:
    """A continuous outcome, and a binary and a censored one that follow it."""
    rng = np.random.default_rng(1)
    survival = (rng.exponential(np.exp(-y / y.std())), rng.random(len(y)) < 0.7)
    return {"continuous": y, "binary": y > np.median(y), "survival": survival}


def selection_jobs(samples: int, genes: int) -> Jobs:
    x = inputs.transcriptome(samples, genes)
    y, edges = inputs.outcome(x, 20), inputs.network(genes, 20 * genes)
    for family, outcome in outcomes(y).items():
        yield f"select, {family}", partial(osv.select, x, outcome, edges)
        yield f"GraceCV, {family}", partial(osv.GraceCV(network=edges).fit, x, outcome)
        yield f"signature, {family}", partial(osv.signature, x, outcome, edges)
    classes, pairs = pd.qcut(y, 3, labels=False), np.arange(samples) // 2
    yield "select, 3 classes", partial(osv.select, x, classes, family="multiclass")
    yield "select, subjects", partial(osv.select, x, y, subjects=pairs)
    yield "select, 2 layers", partial(osv.select, dict(zip("ab", np.hsplit(x, 2), strict=True)), y)
    yield "select, null outcome", partial(osv.select, x, inputs.outcome(x, 0), edges)
    yield "select, groups", partial(osv.select, x, y, edges, groups=0.6)
    yield "select, dense network", partial(osv.select, x, y, inputs.network(genes, genes**2 // 10))
    yield "select, correlation 0.9", partial(osv.select, x + 3.5 * x[:, -1:], y)
    yield "GraceAKO", partial(osv.GraceAKO(edges).fit, x, y)
    yield "GraceClassifier", partial(osv.GraceClassifier(network=edges).fit, x, y > 0)
    yield "GaussianKnockoffs", partial(osv.GaussianKnockoffs().fit_transform, x)
    knockoffs = osv.GaussianKnockoffs().fit_transform(x)
    yield "knockoff_statistics", partial(osv.knockoff_statistics, x, knockoffs, y, edges)
    yield "knockoff_threshold", partial(osv.knockoff_threshold, y @ (x - knockoffs))
    yield "laplacian", partial(osv.laplacian, edges, range(genes))
    yield "Grace", partial(osv.Grace(samples / 5, network=edges).fit, x, y)
    penalties = 2 * np.abs(y @ x).max() * np.geomspace(1, 0.01, 100)
    yield "grace_path, 100 penalties", partial(osv.grace_path, x, y, None, l1=penalties)
    correlation = 0.9 * np.corrcoef(x[:, : genes // 3].T) + 0.1 * np.eye(genes // 3)
    for method in ("maxent", "mvr", "sdp", "equi"):
        yield f"solve_s, {method}, a third of the genes", partial(osv.solve_s, correlation, method)


def relatives(samples: int) -> dict[str, np.ndarray]:
    """Samples in pairs, as the keywords ``subjects`` and ``kinship`` take them."""
    pairs = np.arange(samples) // 2
    if samples > MOST_SAMPLES_CUBED:
        return {"subjects": pairs}
    return {"subjects": pairs, "kinship": (np.equal.outer(pairs, pairs) + np.eye(samples)) / 2}


def kernel_jobs(samples: int, _genes: int) -> Jobs:
    data = osv.simulate.omics_triplet(samples, rng=2)
    snps = np.random.default_rng(3).binomial(2, 0.2, (samples, 500)).astype(float)

    def test(
        read: str, y: object = data.y, first: object = data.views[0], **design: object
    ) -> object:
        views = [first, *data.views[1:]]
        return getattr(osv.kernel_test(y, views, data.covariates, **design), read)

    def omnibus() -> object:
        return osv.kernel_test(data.y, {"snps": snps}, data.covariates).test("omnibus", "snps")

    for family, outcome in outcomes(data.y).items():
        for read in ("overall_p", "composite_p"):
            yield f"kernel_test, {read}, {family}", partial(test, read, outcome)
    for name, value in relatives(samples).items():
        yield f"kernel_test, overall_p, {name}", partial(test, "overall_p", **{name: value})
    yield "kernel_test, omnibus, 500 SNPs", omnibus
    yield "kernel_test, overall_p, 500 SNPs", partial(test, "overall_p", first=snps)
    weights = 1 / np.arange(1, samples)
    yield "chi2_mixture_sf, a weight a sample", partial(osv.chi2_mixture_sf, 30, weights)
    yield "gram_matrix, 500 SNPs", partial(osv.gram_matrix, snps)
    yield "io.relationship_matrix, 500 SNPs", partial(osv.io.relationship_matrix, snps)
    if samples > MOST_SAMPLES_CUBED:
        return
    yield "kernel_test, table", partial(test, "table")
    fitted = osv.kernel_test(data.y, data.views, data.covariates)
    yield "KernelTest.predict", partial(fitted.predict, data.views, data.covariates)
    kernels = [osv.gram_matrix(view) for view in data.views]
    yield "kirwls", partial(osv.kirwls, kernels[1])
    yield "reml, 3 kernels", partial(osv.reml, data.y, kernels, data.covariates)


def scan_jobs(samples: int, _genes: int) -> Jobs:
    study = osv.simulate.interaction_study(samples, (20, 20, 20), rng=4)
    layers = [osv.Layer(table, study.genes[name]) for name, table in study.layers.items()]
    y, composite = study.phenotypes["y"].to_numpy(), partial(osv.scan, test="composite")
    for family, outcome in outcomes(y).items():
        yield f"scan, composite, 20×20×20, {family}", partial(composite, outcome, layers)
        yield f"scan, omnibus, 20, {family}", partial(osv.scan, outcome, layers[:1], test="omnibus")
    for name, value in relatives(samples).items():
        yield f"scan, composite, 20×20×20, {name}", partial(composite, y, layers, **{name: value})
    snps = np.random.default_rng(3).binomial(2, 0.3, (samples, 500))
    yield "scan, composite, pairs of 500 SNPs", partial(composite, y, [snps], order=2)
    yield "scan, overall, 20×20×20, a strong gene", partial(osv.scan, y, layers)
    null = inputs.null_scan((20, 20, 20), samples)
    yield "scan, overall, 20×20×20, null", partial(osv.scan, *null)
    yield "scan, overall, 20×20×20, 20 permutations", partial(osv.scan, *null, permutations=20)


def file_jobs(samples: int, genes: int) -> Jobs:
    """In the current folder. The C++ examples are timed if they are on the path."""
    x = inputs.transcriptome(samples, genes)
    table = pd.DataFrame(x).add_prefix("G").add_prefix("S", axis=0).rename_axis("sample")
    y = pd.Series(inputs.outcome(x, 20), table.index, name="y")
    edges = "G" + inputs.network(genes, 20 * genes).astype(str)
    edges.to_csv("network.csv", index=False)
    for name, values in {"x": table, "layer": table.iloc[:, -20:], "y": y}.items():
        values.to_csv(f"{name}.csv", float_format="%.4f")
        np.savetxt(f"{name}.txt", values, "%.4f")
    time, event = outcomes(y.to_numpy())["survival"]
    traits = y.to_frame().assign(time=time, dead=event, pair=np.arange(samples) // 2)
    traits.to_csv("y.csv")
    table.T.rename_axis("gene").to_csv("genes_in_rows.csv", float_format="%.4f")
    yield "read_matrix", partial(osv.read_matrix, "x.csv")
    yield "read_matrix, genes in rows", partial(osv.read_matrix, "genes_in_rows.csv")
    yield "io.align", partial(osv.io.align, y, {"X": table})
    yield "read_phenotypes, 20 columns", partial(osv.read_phenotypes, "layer.csv")
    yield "read_network", partial(osv.read_network, "network.csv")
    yield "io.log_cpm", partial(osv.io.log_cpm, np.exp(table))
    yield "io.most_variable", partial(osv.io.most_variable, table, genes // 3)
    result = osv.select(table, y, edges)
    sets = {f"set {at}": table.columns[at : at + 50] for at in range(0, genes, 5)}
    yield "io.write_table", partial(osv.io.write_table, result.table, "genes.tsv")
    yield "save and load", lambda: (osv.save(result, "stored"), osv.load("stored"))
    yield "report.enrichment", partial(osv.report.enrichment, result, sets)
    yield "report.subnetworks", partial(osv.report.subnetworks, result)
    yield "report.write_report", partial(osv.report.write_report, result, "report.html")
    model = osv.signature(table, y)
    osv.save(model, "model")
    yield "Signature.predict", partial(model.predict, table)
    yield "Signature.validate", partial(model.validate, table, y)
    study, layer = "y.csv --outcome y", "--layer layer.csv "
    commands = {
        "select": f"select x.csv {study} --network network.csv",
        "select --no-report": f"select x.csv {study} --network network.csv --no-report",
        "select, paired survival": "select x.csv y.csv --outcome time --event dead --subject pair",
        "signature": f"signature x.csv {study}",
        "predict": f"predict model x.csv {study}",
        "scan, overall, 20×20×20": f"scan {study} {layer * 3}",
        "scan, composite, 20×20×20": f"scan {study} {layer * 3} --test composite",
        "scan, omnibus, 20": f"scan {study} {layer} --test omnibus",
    }
    for name, arguments in commands.items():
        yield f"omicsieve {name}", omicsieve(f"{arguments} --out run")
    yield "C++ select_genes", process("select_genes", "x.txt", "y.txt")
    yield "C++ scan_layers, 20×20×20", process("scan_layers", "y.txt", *["layer.txt"] * 3)


def real_jobs(data: Path) -> Jobs:
    """The data are those of docs/validation/benchmarks.md."""
    string = data / "networks/string_high_confidence.tsv.gz"
    edges = osv.read_network(string)
    yield "read_network, STRING", partial(osv.read_network, string)
    wide = data / "expression/colon_wide_expr.csv.gz"
    yield "read_matrix, gzipped, 177 × 16,677", partial(osv.read_matrix, wide)
    for study, family, columns in [
        ("prostate/tcga_prad", "continuous", ["psa_preop"]),
        ("expression/tcga_brca", "binary", ["er_positive"]),
        ("expression/colon_wide", "survival", ["os_months", "os_event"]),
    ]:
        y = osv.read_phenotypes(data / f"{study}_pheno.csv.gz")[columns].dropna()
        x = osv.read_matrix(data / f"{study}_expr.csv.gz")
        work = f"{family}, {len(y)} × {x.shape[1]:,}"
        yield f"select, {work}", partial(osv.select, x, y, edges, family=family)
        yield f"GraceCV, {work}", partial(osv.GraceCV(network=edges, family=family).fit, x, y)
        yield f"signature, {work}", partial(osv.signature, x, y, edges, family=family)

    people = data / "genotypes/geuvadis_chr22"
    snps = partial(osv.io.read_layer, people / "geuvadis.bed", people / "genes.tsv.gz")
    yield "io.read_layer, PLINK, 26,662 SNPs", snps
    counts, layer = osv.read_matrix(people / "expression.csv.gz"), osv.Layer(*snps())
    trait = counts.pop("GGT1")
    yield "scan, 122 genes of up to 830 SNPs, n = 358", partial(osv.scan, trait, [layer])
    yield "scan, their omnibus tests", partial(osv.scan, trait, [layer], test="omnibus")
    for test in ("overall", "composite"):
        pairs = partial(osv.scan, trait, [layer, counts], test=test)
        yield f"scan, their pairs with expression, {test}", pairs


def process(*command: str) -> Job:
    return partial(subprocess.run, command, check=True, capture_output=True)


def omicsieve(arguments: str) -> Job:
    def run() -> None:
        # Without its tiles a scan cannot resume.
        rmtree("run", ignore_errors=True)
        process(sys.executable, "-m", "omicsieve", *arguments.split())()

    return run


def cpu_time() -> float:
    """Of this process and those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return process_time() + children.ru_utime + children.ru_stime


@dataclass
class Stopwatch:
    """Times the jobs whose name holds ``match``, and stops one that passes ``limit`` seconds."""

    clock: Callable[[], float]
    limit: float
    match: str

    def best(self, job: Job, seconds: float = SECONDS_A_JOB) -> str:
        """The least of the runs in that many seconds. Only a slow job runs just once."""
        times: list[float] = []
        while sum(times) < seconds or (len(times) < 2 and sum(times) < 2 * seconds):
            signal.signal(signal.SIGALRM, _time_out)
            signal.setitimer(signal.ITIMER_REAL, self.limit)
            start = self.clock()
            try:
                job()
            except FileNotFoundError:
                return "missing"
            except TimeoutError:
                return f"over {duration(self.clock() - start)}"
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
            times.append(self.clock() - start)
        return duration(min(times))

    def each(self, jobs: Jobs) -> Iterator[tuple[str, str]]:
        return ((name, self.best(job)) for name, job in jobs if self.match in name)


def _time_out(*_: object) -> None:
    raise TimeoutError


def interrupt_delay(job: Job) -> str:
    """From Ctrl-C, a second into the job, to KeyboardInterrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT))
    due = perf_counter() + 1
    timer.start()
    try:
        job()
    except KeyboardInterrupt:
        return duration(perf_counter() - due)
    timer.cancel()
    return "finished first"


def response_rows(watch: Stopwatch) -> Iterator[list[str]]:
    python = partial(process, sys.executable, "-c")
    starts = {
        "import numpy, pandas": python("import numpy, pandas"),
        "The same with omicsieve": python("import numpy, pandas, omicsieve"),
        "The same, reaching select and scan": python("from omicsieve import select, scan"),
        "omicsieve --help": omicsieve("--help"),
    }
    # The imports differ by less than one run's noise, so each gets several runs.
    yield from ([name, watch.best(job, 2)] for name, job in starts.items())
    yield ["omicsieve demo", watch.best(omicsieve("demo --out run"))]
    x = inputs.transcriptome(1000, 10_000)
    yield ["Ctrl-C in select", interrupt_delay(partial(osv.select, x, inputs.outcome(x, 0)))]
    yield ["Ctrl-C in scan", interrupt_delay(partial(osv.scan, *inputs.null_scan((500,) * 3)))]


def sized_rows(watch: Stopwatch, sizes: dict[int, int]) -> Iterator[list[str]]:
    for jobs in (selection_jobs, kernel_jobs, scan_jobs, file_jobs):
        columns = [dict(watch.each(jobs(*size))) for size in sizes.items()]
        yield from ([name, *(column.get(name, "–") for column in columns)] for name in columns[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the rows whose name holds this text")
    parser.add_argument("--samples", type=int, nargs="+", choices=GENES_BY_SAMPLES)
    parser.add_argument("--limit", type=float, default=60, help="seconds after which a job stops")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a machine that is busy")
    parser.add_argument("--data", type=Path, help="folder of real data sets; else skip them")
    arguments = parser.parse_args()
    data = arguments.data and arguments.data.resolve()
    watch = Stopwatch(cpu_time if arguments.cpu else perf_counter, arguments.limit, arguments.match)
    sizes = {n: GENES_BY_SAMPLES[n] for n in sorted(arguments.samples or GENES_BY_SAMPLES)}
    print(machine.describe_hardware())
    with TemporaryDirectory() as folder, chdir(folder):
        titles = [f"{samples:,} samples, {genes:,} genes" for samples, genes in sizes.items()]
        print_table(["Work", *titles], sized_rows(watch, sizes))
        if data:
            print_table(["Work on real data", "Time"], watch.each(real_jobs(data)))
        if not (arguments.match or arguments.samples):
            print_table(["Response", "Time"], response_rows(watch))
