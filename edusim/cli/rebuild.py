"""The hidden `edusim rebuild` command, with which maintainers retrain the bundled models."""

import click

from edusim.cli.options import RegistryChoice
from edusim.errors import InputError
from edusim.storage.model_directory import BUNDLED_DIRECTORY
from edusim.threads import get_thread_count, set_threads

_BUNDLED_MODELS = RegistryChoice("edusim.training.bundling:BUILDERS")


@click.command(hidden=True)
@click.argument("names", metavar="NAME...", nargs=-1, required=True, type=_BUNDLED_MODELS)
def command(names: tuple[str, ...]) -> None:
    """Retrain the named bundled models and save them in the package directory.

    Each depends on the preceding ones: wordnet, embeddings, parser, segmenter, paper, pairs, reuse, meaning.
    Some download pretrained models. This uses the network.
    """
    from edusim.training.bundling import BUILDERS

    set_threads(get_thread_count())  # torch ignores a container's CPU quota.
    for name, build in BUILDERS.items():
        if name in names:
            try:
                build(BUNDLED_DIRECTORY / name)
            except ModuleNotFoundError as error:
                raise InputError(f'{error}. Run this in the edusim checkout: pip install -e ".[train]"') from None
            click.echo(f"Saved {BUNDLED_DIRECTORY / name}")
