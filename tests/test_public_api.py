"""Tests of the public API: its docstrings are complete, their examples run, and its return types are exported."""

import annotationlib
import doctest
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import edusim

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs/api.rst").read_text("utf-8")
PUBLIC_NAMES = [
    f"{module}.{name}"
    for module in re.findall(r"automodule:: (\S+)", REFERENCE)
    for name in importlib.import_module(module).__all__
] + re.findall(r"auto(?:class|function):: (\S+)", REFERENCE)
PUBLIC_OBJECTS = {
    name: value
    for name in PUBLIC_NAMES
    if inspect.isclass(value := pkgutil.resolve_name(name)) or inspect.isfunction(value)
}
PUBLIC_FUNCTIONS = {name: value for name, value in PUBLIC_OBJECTS.items() if inspect.isfunction(value)}
DOCUMENTED_METHODS = {
    f"{name}.{method_name}": method
    for name, value in PUBLIC_OBJECTS.items()
    for method_name, method in vars(value).items()
    if inspect.isfunction(method) and not method_name.startswith("_") and "Returns:" in (method.__doc__ or "")
}
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("edusim/**/*.py"))
    if ">>> " in path.read_text("utf-8")
]


def find_edusim_classes(annotation):
    """Yield each class of edusim in `annotation`, including those in unions and generics."""
    if inspect.isclass(annotation) and annotation.__module__.startswith("edusim."):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from find_edusim_classes(argument)


def find_unexported_classes(annotation):
    return [cls for cls in find_edusim_classes(annotation) if cls not in PUBLIC_OBJECTS.values()]


def get_annotations(value):
    return annotationlib.get_annotations(value, format=annotationlib.Format.FORWARDREF)


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_public_object_has_an_example(name):
    assert ">>> " in (PUBLIC_OBJECTS[name].__doc__ or "")


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_public_function_documents_its_parameters_and_return_value(name):
    # ruff checks the sections that exist, but accepts a docstring without any.
    function = PUBLIC_FUNCTIONS[name]
    annotations, docstring = get_annotations(function), inspect.getdoc(function)
    assert ("Returns:" in docstring) == (annotations.pop("return") is not None)
    assert [parameter for parameter in annotations if not re.search(rf"(?m)^ +\**{parameter}:", docstring)] == []


@pytest.mark.parametrize("module", sorted({value.__module__ for value in PUBLIC_OBJECTS.values()}))
def test_ruff_checks_docstrings_of_public_module(module):
    path = f"{module.replace('.', '/')}.py"
    command = [sys.executable, "-m", "ruff", "check", "--output-format", "json", "--stdin-filename", path]
    result = subprocess.run(command, input="def undocumented(): ...\n", capture_output=True, text=True, cwd=ROOT)
    assert "D103" in result.stdout


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS | DOCUMENTED_METHODS)
def test_return_type_is_exported(name):
    assert find_unexported_classes(get_annotations(pkgutil.resolve_name(name))["return"]) == []


@pytest.mark.parametrize("name", [name for name, value in PUBLIC_OBJECTS.items() if hasattr(value, "to_dict")])
def test_attribute_types_of_results_are_exported(name):
    annotations = get_annotations(PUBLIC_OBJECTS[name])
    public_types = tuple(annotation for attribute, annotation in annotations.items() if not attribute.startswith("_"))
    assert find_unexported_classes(tuple[public_types]) == []


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_docstring_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").symlink_to(ROOT / "data")
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    result = doctest.testmod(importlib.import_module(name), optionflags=flags, extraglobs={"edusim": edusim})
    assert result.attempted > 0
    assert result.failed == 0
