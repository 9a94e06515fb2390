import pytest

from edusim.compiling import interpreter

SMALL_BUDGET = "interpreter.MAX_PROCESS_ITERATIONS = interpreter.MAX_KERNEL_ITERATIONS = 5000\n"


@pytest.mark.parametrize(
    "code",
    ["accumulate_totals(totals, 3000)", "for _ in range(3000): accumulate_totals(totals, 1)"],
    ids=["call", "loop"],
)
def test_large_work_compiles_with_one_notice_and_discards_partial_writes(run_kernel, code):
    result = run_kernel(SMALL_BUDGET + code)
    assert result.stdout == "54000.0 compiled\n"
    assert result.stderr.count("Compiling") == 1


def test_short_jobs_compile_nothing_and_print_no_notice(run_python, tmp_path):
    code = """
import edusim
from edusim.cli.app import command_group
a = "The ferry left at seven, although the fog had not lifted. Tickets cost 40 euros."
b = "Although it was still foggy, the ferry departed at seven. Tickets cost 400 euros."
print(edusim.compare(a, b).is_paraphrase, len(edusim.segment(a)), edusim.metrics.score("ter", [a], [a])[0])
command_group(["compare", a, b], standalone_mode=False)
"""
    result = run_python("-c", code)
    assert (result.stdout.splitlines()[0], result.stderr) == ("False 3 0.0", "")
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.fixture
def create_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(interpreter, "find_writable_directory", lambda: tmp_path)
    return interpreter.Budget


def test_a_large_job_still_interprets_its_small_kernels(create_budget):
    budget = create_budget()
    budget.charge_iterations("large", interpreter.MAX_PROCESS_ITERATIONS)
    assert (budget.get_allowance("large"), budget.get_allowance("small")) == (0, interpreter.MAX_KERNEL_ITERATIONS)


def test_repeated_medium_jobs_trigger_one_compilation(create_budget):
    for _ in range(interpreter.MAX_HISTORY_ITERATIONS // 2_000_000):
        budget = create_budget()
        assert budget.get_allowance("kernel") == interpreter.MAX_PROCESS_ITERATIONS
        budget.charge_iterations("kernel", 2_000_000)
    budget = create_budget()
    budget.reset_history()
    assert budget.get_allowance("kernel") == 0
    assert create_budget().get_allowance("kernel") == interpreter.MAX_PROCESS_ITERATIONS


def test_repeated_short_jobs_never_compile(create_budget):
    for _ in range(200):
        create_budget().charge_iterations("kernel", 700_000)
    assert create_budget().get_allowance("kernel") == interpreter.MAX_PROCESS_ITERATIONS
