"""Single files from a Hugging Face endpoint, asked for by name: mirrors often cannot list."""

import os
import re
from pathlib import Path

from mygraph.core.errors import ModelError

# The hub answers 401 for a repository that does not exist, and mirrors answer 403.
_ABSENT = (401, 403, 404)
# The default models, at the commits that the benchmarks ran. 0.1.0 got these weights too, and the
# name of their vectors' file has no version. So to change a commit here, give that name one.
PINNED = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


def shown_endpoint() -> str:
    return _without_password(_endpoint())


def download(repository: str, file: str, into: Path) -> Path | None:
    """None if there is no such file. An outage is an error, lest it pass for a missing file."""
    # The library reads these when it is imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The calling program may have imported it first.
    try:
        return Path(
            hf_hub_download(
                repository,
                file,
                revision=PINNED.get(repository),
                local_dir=into,
                cache_dir=into,
                endpoint=_endpoint(),
                token=False,
            )
        )
    except HFValidationError as error:
        raise ModelError(
            f"The model {repository!r} is neither a folder nor a Hugging Face name. "
            "Give a folder, or a name such as intfloat/e5-small-v2."
        ) from error
    except Exception as error:  # Its HTTP client's errors share no root with its own.
        cause = error if isinstance(error, HfHubHTTPError) else error.__cause__ or error
        if isinstance(cause, HfHubHTTPError) and cause.response.status_code in _ABSENT:
            return None
        reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
        raise ModelError(
            f"Cannot download {file} of the model {repository} from {shown_endpoint()}: "
            f"{_without_password(reason)}. "
            "Check the connection and try again, or give a folder that holds the model."
        ) from error


def _endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _without_password(text: str) -> str:
    """A private mirror's address may hold one."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)
