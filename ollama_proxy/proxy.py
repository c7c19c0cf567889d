"""A proxy in front of Ollama that logs each request."""

import socket
from pathlib import Path
from typing import Annotated

import platformdirs

from mygraph.cli.output import say
from mygraph.cli.parameters import Option
from mygraph.core.errors import InputError
from mygraph.core.places import host_of, is_loopback
from mygraph.store.disk import private_opener
from ollama_proxy.command import AllowCloud, Debug, main_of, require_proxy_extra, warn_if_open


def serve(
    host: Annotated[
        str, Option(envvar="PROXY_HOST", metavar="ADDRESS", help="Listen here.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(envvar="PROXY_PORT", min=0, max=65535, metavar="N", help="0 is any.")
    ] = 11435,
    log: Annotated[
        Path | None, Option(envvar="OLLAMA_PROXY_LOG", metavar="FILE", help="Log to FILE.")
    ] = None,
    log_prompts: Annotated[
        bool, Option("--log-prompts", help="Log each prompt's text too.")
    ] = False,
    allow_cloud: AllowCloud = False,
    debug: Debug = False,
) -> None:
    """Pass requests on to Ollama, streaming, and log the size and time of each."""
    require_proxy_extra()
    import uvicorn

    from mygraph.extract.backends.ollama import base_url
    from ollama_proxy.forward import Forwarder

    path = (log or platformdirs.user_log_path("mykg", False) / "proxy.log.jsonl").expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = open(path, "ab", buffering=0, opener=private_opener)  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give --log another file.") from None
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"{host}:{port}: {error.strerror}. Give another --port.") from None
    warn_if_open(host)
    address = f"http://{host}:{listener.getsockname()[1]}"
    say(f"Passing {address} on to {host_of(base_url())}. The log is {path}", err=True)
    with file:
        app = Forwarder(
            file, log_prompts=log_prompts, local_only=is_loopback(host), allow_cloud=allow_cloud
        ).app
        config = uvicorn.Config(app, log_level="warning", server_header=False, date_header=False)
        uvicorn.Server(config).run([listener])


main = main_of(serve, "mykg-ollama-proxy --port 11435")

if __name__ == "__main__":
    main()
