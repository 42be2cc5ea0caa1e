"""An OAuth token server on loopback. Its tokens are unsigned JWTs, which a test broker can read."""

import base64
import json
import ssl
import time
import uuid
from urllib.parse import parse_qs, unquote_plus

from harness.proxy import RegistryProxy, Request, refusal
from harness.web import Answer

# Each would reach the server changed if it were not form-encoded.
CLIENT_ID = "id:7b+1 ä"
CLIENT_SECRET = "cs-61d0e9:a+b%41&c d"
SCOPE = "kafka read&write+"


def json_answer(status: int, **fields: object) -> Answer:
    return Answer(status, json.dumps(fields).encode())


class TokenServer(RegistryProxy):
    """Assign `fault` to change the answers. `stated_life_s`, if set, is a false `expires_in`."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.life_s = 3600
        self.stated_life_s: object = None
        self.expiries: dict[str, float] = {}
        super().__init__("", tls)

    @property
    def grant(self) -> dict[str, str]:
        """For `registry.oauth`."""
        return {
            "token_url": f"{self.url}/token",
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "scope": SCOPE,
        }

    def forward(self, request: Request) -> Answer:
        if (request.method, request.path) != ("POST", "/token"):
            return Answer(404)
        basic = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
        if [unquote_plus(part) for part in basic.decode().split(":")] != [CLIENT_ID, CLIENT_SECRET]:
            return json_answer(401, error="invalid_client", error_description=basic.decode())
        form = parse_qs(request.body.decode())
        if request.headers["Content-Type"] != "application/x-www-form-urlencoded":
            return json_answer(400, error="invalid_request")
        if form.get("grant_type") != ["client_credentials"]:
            return json_answer(400, error="unsupported_grant_type")
        if form.get("scope", [SCOPE]) != [SCOPE]:
            return json_answer(400, error="invalid_scope")
        return json_answer(
            200,
            access_token=self.issue(form.get("scope", ["none"])[0].split()[0]),
            token_type="Bearer",
            expires_in=self.stated_life_s or self.life_s,
        )

    def issue(self, scope: str) -> str:
        expiry = time.time() + self.life_s
        # As long as real ones, which are longer than what a message quotes.
        claims = {"jti": uuid.uuid4().hex * 10, "sub": "weld", "exp": expiry, "scope": scope}
        token = "".join(
            base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "."
            for part in ({"alg": "none"}, claims)
        )
        self.expiries[token] = expiry
        return token

    def guard(self, request: Request) -> Answer | None:
        """A registry proxy's fault: lets only a live token through."""
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return None if self.expiries.get(token, 0) > time.time() else refusal(401)

    def revoke_all(self) -> None:
        self.expiries = dict.fromkeys(list(self.expiries), 0.0)

    def all_expired(self) -> bool:
        return max(list(self.expiries.values())) < time.time()

    def assert_no_secret(self, *texts: str) -> None:
        secrets = ["cs-61d0e9", *(token[:60] for token in list(self.expiries))]
        secrets += [each.headers["Authorization"].split()[1] for each in self.requests]
        assert not [(secret, text) for text in texts for secret in secrets if secret in text]
