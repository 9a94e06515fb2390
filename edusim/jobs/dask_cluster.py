"""Mapping a function of a model over batches, locally or on a Dask cluster."""

import functools
import logging
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from edusim import progress
from edusim.errors import InputError

type BatchMapper = Callable[[Iterable[Any]], Iterator[Any]]
type BatchFunction = Callable[[Any, Any], Any]

_CONNECT_TIMEOUT_SECONDS = 15


@contextmanager
def open_batch_mapper(function: BatchFunction, model: Any, scheduler: str | None) -> Iterator[BatchMapper]:
    """Yield a mapper that calls `function(model, batch)` on each batch, in order and in constant memory.

    `scheduler` is the address of a Dask scheduler, or None to run in this process.
    """
    if scheduler is None:
        yield functools.partial(map, functools.partial(_run_locally, function, model))
    else:
        with _distribute_model(model, scheduler) as (client, plugin_name):
            yield functools.partial(_map_on_cluster, client, plugin_name, function)


def _run_locally(function: BatchFunction, model: Any, batch: Any) -> Any:
    with progress.use_callback(None):  # The model's progress would restart with each batch.
        return function(model, batch)


def _run_on_worker(function: BatchFunction, plugin_name: str, pickled_batch: bytes) -> Any:
    from distributed import get_worker

    return function(get_worker().plugins[plugin_name].model, pickle.loads(pickled_batch))  # type: ignore[attr-defined]


def _map_on_cluster(client: Any, plugin_name: str, function: BatchFunction, batches: Iterable[Any]) -> Iterator[Any]:
    futures: deque[Any] = deque()
    for batch in batches:
        # Dask would resolve a plain string that equals a task key to that task's result.
        futures.append(client.submit(_run_on_worker, function, plugin_name, pickle.dumps(batch), pure=False))
        while len(futures) > 2 * max(1, sum(client.nthreads().values())):
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


@contextmanager
def _distribute_model(model: Any, scheduler: str) -> Iterator[tuple[Any, str]]:
    """Yield a client of `scheduler`, and the name of the plugin that provides `model` on each worker."""
    try:
        from distributed import Client, KilledWorker, WorkerPlugin
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError('--scheduler requires Dask. In the edusim checkout, run: pip install ".[cluster]"') from None

    class ModelPlugin(WorkerPlugin):
        """Unpickles the model once on each worker, including those that join later."""

        def __init__(self, pickled_model: bytes) -> None:
            self.pickled_model = pickled_model

        def setup(self, worker: Any) -> None:
            self.model, self.pickled_model = pickle.loads(self.pickled_model), b""

    try:
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot connect to a Dask scheduler at {scheduler} ({error}). Check the address.") from None
    plugin_name = f"edusim-{uuid.uuid4()}"
    with client:
        try:
            try:
                client.register_plugin(plugin := ModelPlugin(pickle.dumps(model)), plugin_name)
            except CommClosedError:  # Dask aborts the broadcast to all workers if one dies during it.
                client.register_plugin(plugin, plugin_name)
            if not client.nthreads():
                logging.getLogger(__name__).warning("The cluster at %s has no workers yet. Waiting for one.", scheduler)
            yield client, plugin_name
        except (KilledWorker, ImportError) as error:
            raise InputError(f"Dask workers failed ({error}). Each needs edusim and 1 GB of memory.") from None
        except Exception as error:  # The exception type depends on which call detects the lost connection.
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise InputError(f"The connection to scheduler {scheduler} was lost ({error}). Restart it.") from None
        finally:
            if client.status == "running":
                with suppress(OSError):  # It must not mask the original exception.
                    client.unregister_worker_plugin(plugin_name)
