"""A registered client, and where it may have a code sent."""

from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl

from mygraph.core.places import is_loopback

# An application's own scheme, such as vscode:, is allowed. These are a browser's.
_NOT_AN_APP = {"about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript"}


class OAuthClient(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Scopes decide nothing here, so a client that asks for its usual ones is let be."""
        return (requested_scope or "").split()

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A program on the user's machine listens on whichever port is free (RFC 8252, 7.3)."""
        if redirect_uri and is_local(redirect_uri) and is_safe(redirect_uri):
            registered = map(_without_port, self.redirect_uris or ())
            if _without_port(redirect_uri) in registered:
                return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def is_local(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and is_loopback(uri.host or "")


def is_safe(uri: AnyUrl) -> bool:
    """Whether a code may be sent there: to loopback, over HTTPS, or to an app's own scheme."""
    if uri.fragment is not None or uri.username or uri.password:
        return False
    return is_local(uri) or uri.scheme not in {*_NOT_AN_APP, "http", "ws", "wss"}


def destination(address: AnyUrl | str) -> str:
    """The part of it that tells the owner who would get the code."""
    uri = AnyUrl(address)
    if uri.scheme == "https":
        return f"{uri.host}" + (f":{uri.port}" if uri.port != 443 else "")
    return "a program on this computer" if is_local(uri) else f"the app that opens {uri.scheme}:"


def _without_port(uri: AnyUrl) -> object:
    return uri.scheme, uri.host, uri.path, uri.query
