import ast
import configparser
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def normalize_distribution_name(name):
    return name.lower().replace("_", "-")


def iterate_imported_modules():
    for path in ROOT.glob("edusim/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_imported_distributions_equal_declared_dependencies():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", "utf-8")
    extras = [lines for extra, lines in setup["options.extras_require"].items() if extra not in ("dev", "docs")]
    declared = re.findall(r"(?m)^[\w.-]+", "\n".join([setup["options"]["install_requires"], *extras]))
    modules = {module.partition(".")[0] for module in iterate_imported_modules()}
    distributions = packages_distributions()
    imported = {distributions.get(module, [module])[0] for module in modules - {"edusim", *sys.stdlib_module_names}}
    assert set(map(normalize_distribution_name, imported)) == set(map(normalize_distribution_name, declared))
