"""Starting or joining a Ray. Ours binds to 127.0.0.1 and contacts nothing else, unlike Ray's default."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from pg_env.support.extras import require
from pg_env.support.signals import keeping_sigterm

# Otherwise the first message from a worker makes Ray replace the user's `print` for good.
_KEEP_PRINT = {"RAY_TQDM_PATCH_PRINT": "0"}

_ENVIRONMENT = _KEEP_PRINT | {
    # Despite its name, this keeps Ray on the loopback address on Linux too. Otherwise even "127.0.0.1"
    # is replaced by the address that routes to a public name server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}


@contextmanager
def on_loopback() -> Iterator[None]:
    """While this lasts, Ray takes this machine's address to be 127.0.0.1."""
    require("ray", "ray")
    from ray._private import ray_constants

    with (
        mock.patch.dict(os.environ, _ENVIRONMENT),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        yield


@contextmanager
def local_ray(cpus: int, **arguments: Any) -> Iterator[str]:
    """Start Ray on this machine, give its address, and stop it afterwards. `arguments` go to `ray.init`."""
    arguments.setdefault("num_gpus", 0)
    arguments["resources"] = {"TPU": 0} | arguments.get("resources", {})
    with on_loopback():
        import ray
        from ray._private.node import Node

        # Even with the dashboard and usage statistics off, the API server asks three clouds' metadata
        # services where it runs. Tasks and actors do not need it. Looking for TPUs asks Google's.
        with (
            mock.patch.object(Node, "start_api_server"),
            _connected(
                "local", num_cpus=cpus, include_dashboard=False, _node_ip_address="127.0.0.1", **arguments
            ),
        ):
            yield ray.get_runtime_context().gcs_address


@contextmanager
def on_cluster(address: str, **arguments: Any) -> Iterator[None]:
    """Connect to a running Ray, and disconnect afterwards. `arguments` go to `ray.init`."""
    is_here = address.rpartition(":")[0] in ("127.0.0.1", "localhost")
    environment = on_loopback() if is_here else mock.patch.dict(os.environ, _KEEP_PRINT)
    with environment, _connected(address, **arguments):
        yield


@contextmanager
def _connected(address: str, **arguments: Any) -> Iterator[None]:
    import ray

    try:
        with keeping_sigterm():
            ray.init(address, **arguments)
        yield
    finally:
        with keeping_sigterm():
            ray.shutdown()
