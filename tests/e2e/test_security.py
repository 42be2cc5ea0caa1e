"""Secured brokers and registries: certificates are verified, and secrets stay secret."""

import base64
import re
import ssl
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pytest
import trustme

from harness import Rig, record
from harness.kafka import Kafka
from harness.numbered import NumberedInput, assert_once_in_order
from harness.oauth import CLIENT_ID, CLIENT_SECRET, SCOPE, TokenServer, json_answer
from harness.proxy import down, refusal
from harness.service import BINARY
from harness.tls import broker_keystore
from harness.web import Answer
from stack.kafka import Cluster
from stack.server import LOOPBACK

PASSWORD = "pw-3f9c:7e@1/ä"
TOKEN = "tk-8d41b6a0"
SASL_PASSWORD = "sasl-52ce07d1"
BASIC = base64.b64encode(f"weld:{PASSWORD}".encode()).decode()
SECRETS = ["pw-3f9c", TOKEN, SASL_PASSWORD, BASIC]
UNSIGNED_TOKENS = (
    "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
    'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";'
)


@dataclass
class Authority:
    """A certificate authority, and the files of a client that it vouches for."""

    issuer: trustme.CA
    ca_file: Path
    certificate_file: Path
    key_file: Path

    @classmethod
    def create(cls, folder):
        self = cls(trustme.CA(), folder / "ca.pem", folder / "client.pem", folder / "client.key")
        client = self.issuer.issue_cert("client.test")
        self.issuer.cert_pem.write_to_path(self.ca_file)
        client.cert_chain_pems[0].write_to_path(self.certificate_file)
        client.private_key_pem.write_to_path(self.key_file)
        return self

    def server_context(self, host=LOOPBACK, wants_client=False):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.issuer.issue_cert(host).configure_cert(context)
        if wants_client:
            self.issuer.configure_trust(context)
            context.verify_mode = ssl.CERT_REQUIRED
        return context


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority.create(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return Authority.create(tmp_path_factory.mktemp("stranger"))


def small_job(rig, **settings):
    source, out = rig.topic("in", record("R", n="int")), rig.topic("out")
    source.send({"n": 1})
    return rig.job([source], out, log={"level": "debug"}, **settings), out


def assert_no_secret(*texts):
    assert not [(secret, text) for text in texts for secret in SECRETS if secret in text]


def assert_works_and_shows_no_secret(rig, job, out):
    service = rig.start(job)
    assert out.await_values(1) == [{"n": 1}]
    assert_no_secret(*(service.get(path).text for path in ("/status", "/metrics", "/readyz")))
    service.stop()
    rig.command("plan", job)
    rig.command("plan", job, "--json")
    assert_no_secret(*(each.stdout + each.stderr for each in rig.services))


def assert_refused(rig, job, out, cause):
    service = rig.run(job, status=1)
    assert re.search(cause, service.error, re.IGNORECASE)
    assert_no_secret(service.stdout, service.stderr)
    assert out.ends() == [0]


def https_registry(proxy, authority, **settings):
    return {"url": proxy.url, "tls": {"ca_file": str(authority.ca_file)}} | settings


CREDENTIALS = {
    "basic": ({"username": "weld", "password": PASSWORD}, "Authorization", f"Basic {BASIC}"),
    "bearer": ({"token": TOKEN}, "Authorization", f"Bearer {TOKEN}"),
    "header": ({"headers": {"X-Api-Key": TOKEN}}, "X-Api-Key", TOKEN),
}


@pytest.mark.parametrize("kind", CREDENTIALS)
def test_registry_credentials_over_https(rig, authority, kind):
    settings, header, value = CREDENTIALS[kind]
    proxy = rig.proxy(authority.server_context())
    proxy.fault = lambda request: None if request.headers[header] == value else refusal(401)
    job, out = small_job(rig, registry=https_registry(proxy, authority, **settings))
    assert_works_and_shows_no_secret(rig, job, out)


def test_registry_credentials_in_the_url(rig, authority):
    proxy = rig.proxy(authority.server_context())
    url = proxy.url.replace("//", f"//weld:{quote(PASSWORD, safe='')}@")
    job, out = small_job(rig, registry=https_registry(proxy, authority, url=url))
    assert_works_and_shows_no_secret(rig, job, out)
    assert {request.headers["Authorization"] for request in proxy.requests} == {f"Basic {BASIC}"}


@pytest.mark.parametrize("kind", CREDENTIALS)
def test_a_registry_that_refuses_and_echoes_the_credentials(rig, authority, kind):
    settings, header, _ = CREDENTIALS[kind]
    proxy = rig.proxy(authority.server_context())
    proxy.fault = lambda request: Answer(
        401, b'{"error_code": 401, "message": "bad %s"}' % request.headers[header].encode()
    )
    job, out = small_job(rig, registry=https_registry(proxy, authority, **settings))
    assert_refused(rig, job, out, "401")


def test_registry_client_certificate(rig, authority):
    proxy = rig.proxy(authority.server_context(wants_client=True))
    job, out = small_job(rig, registry=https_registry(proxy, authority))
    assert_refused(rig, job, out, "certificate")

    files = ("ca_file", "certificate_file", "key_file")
    job.update(registry={"tls": {name: str(getattr(authority, name)) for name in files}})
    assert_works_and_shows_no_secret(rig, job, out)


@pytest.mark.parametrize("flaw", ["other-authority", "other-host"])
def test_a_registry_with_the_wrong_certificate_gets_no_request(rig, authority, stranger, flaw):
    proxy = rig.proxy(
        stranger.server_context()
        if flaw == "other-authority"
        else authority.server_context("elsewhere.test")
    )
    job, out = small_job(rig, registry=https_registry(proxy, authority, token=TOKEN))
    assert_refused(rig, job, out, "certificate")
    assert proxy.requests == []


@pytest.mark.parametrize("kind", CREDENTIALS)
def test_credentials_follow_no_redirect_to_another_server(rig, authority, kind):
    settings, header, _ = CREDENTIALS[kind]
    proxy, other = rig.proxy(authority.server_context()), rig.proxy(authority.server_context())
    proxy.fault = lambda request: Answer(307, b"", {"Location": other.url + request.path})
    job, out = small_job(rig, registry=https_registry(proxy, authority, **settings))
    assert_refused(rig, job, out, "redirect")
    assert proxy.requests
    assert not any(header in request.headers for request in other.requests)


@pytest.fixture
def tokens(authority):
    with closing(TokenServer(authority.server_context())) as server:
        yield server


def test_the_token_server_is_verified_like_the_registry(rig, authority, stranger, tokens):
    proxy = rig.proxy(authority.server_context())
    proxy.fault = tokens.guard
    grant = tokens.grant | {"ca_file": str(stranger.ca_file)}
    job, out = small_job(rig, registry=https_registry(proxy, authority, oauth=grant))
    assert_refused(rig, job, out, "set registry.oauth.ca_file")
    assert tokens.requests == []

    job.update(registry={"oauth": tokens.grant})
    rig.run(job)
    assert out.await_values(1) == [{"n": 1}]


@pytest.mark.xdist_group("secured-broker")
class TestSecuredBroker:
    @pytest.fixture(scope="class")
    @classmethod
    def cluster(cls, authority, tmp_path_factory):
        folder = tmp_path_factory.mktemp("secured")
        properties = broker_keystore(authority.issuer, folder) | {
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": authority.ca_file,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
            "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": UNSIGNED_TOKENS,
            "listener.name.sasl_plaintext.sasl.enabled.mechanisms": "OAUTHBEARER",
            "listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config": UNSIGNED_TOKENS,
            "listener.name.sasl_plaintext.oauthbearer.connections.max.reauth.ms": 4000,
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                "org.apache.kafka.common.security.plain.PlainLoginModule required "
                f'user_weld="{SASL_PASSWORD}";'
            ),
        }
        protocols = ["SASL_SSL", "SASL_PLAINTEXT", "SSL"]
        with Cluster(folder, protocols=protocols, properties=properties) as cluster:
            yield cluster

    @pytest.fixture
    def rig(self, cluster, registry, tmp_path):
        with Rig(Kafka(cluster.bootstrap()), registry, tmp_path) as rig:
            yield rig

    @pytest.fixture
    def sasl(self, cluster, authority):
        return {
            "bootstrap.servers": cluster.bootstrap("SASL_SSL"),
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(authority.ca_file),
            "sasl.mechanism": "PLAIN",
            "sasl.username": "weld",
            "sasl.password": SASL_PASSWORD,
        }

    def test_sasl_over_tls(self, rig, sasl):
        job, out = small_job(rig, kafka=sasl | {"debug": "security,conf"})
        assert_works_and_shows_no_secret(rig, job, out)

    def test_a_wrong_password(self, rig, sasl):
        job, out = small_job(rig, kafka=sasl | {"sasl.password": SASL_PASSWORD + "x"})
        assert_refused(rig, job, out, "authentication")

    def test_a_broker_of_another_authority(self, rig, sasl, stranger):
        job, out = small_job(rig, kafka=sasl | {"ssl.ca.location": str(stranger.ca_file)})
        assert_refused(rig, job, out, "certificate")

    def test_a_broker_under_another_name(self, rig, sasl):
        renamed = sasl["bootstrap.servers"].replace(LOOPBACK, "localhost")
        settings = {"bootstrap.servers": renamed, "broker.address.family": "v4"}
        job, out = small_job(rig, kafka=sasl | settings)
        assert_refused(rig, job, out, "certificate")

    def test_client_certificate(self, rig, cluster, authority):
        settings = {
            "bootstrap.servers": cluster.bootstrap("SSL"),
            "security.protocol": "SSL",
            "ssl.ca.location": str(authority.ca_file),
            "ssl.certificate.location": str(authority.certificate_file),
            "ssl.key.pem": authority.key_file.read_text(),
        }
        job, out = small_job(rig, kafka=settings)
        assert_works_and_shows_no_secret(rig, job, out)
        key_line = settings["ssl.key.pem"].splitlines()[1]
        assert not any(key_line in each.stdout + each.stderr for each in rig.services)

    @pytest.fixture
    def bearer(self, sasl):
        return sasl | {
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.username": None,
            "sasl.password": None,
        }

    @pytest.fixture
    def oauth(self, bearer, tokens, authority):
        return bearer | {
            "sasl.oauthbearer.method": "oidc",
            "sasl.oauthbearer.token.endpoint.url": tokens.grant["token_url"],
            "sasl.oauthbearer.client.id": CLIENT_ID,
            "sasl.oauthbearer.client.secret": CLIENT_SECRET,
            "sasl.oauthbearer.scope": SCOPE,
            "sasl.oauthbearer.extensions": "logicalCluster=lkc-1, identityPoolId=pool-2",
            "https.ca.location": str(authority.ca_file),
        }

    def test_one_oauth_token_serves_every_client(self, rig, bearer, tokens, authority):
        proxy = rig.proxy(authority.server_context())
        proxy.fault = tokens.guard
        source, out = rig.topic("in", record("R", n="int")), rig.topic("out")
        source.send({"n": 1}, key=b"k")
        job = rig.job(
            [{"pattern": re.escape(source.name)}],
            out,
            # A topic that is both input and side takes a second reader.
            sides=[{"topic": source, "match": "key", "rename": {"n": "last"}}],
            kafka=bearer | {"debug": "security,conf"},
            registry=https_registry(proxy, authority, oauth=tokens.grant),
            log={"level": "debug"},
            dead_letter={"topic": rig.topic("dead")},
        )
        rig.run(job)
        assert out.await_values(1) == [{"n": 1, "last": 1}]
        assert rig.committed(job, source) == [1]
        rig.command("plan", job, "--json")
        rig.command("replay", job)
        rig.command("reset", job, "--to", "earliest", "--execute")
        assert rig.committed(job, source) == [0]
        assert len(tokens.requests) == 4
        tokens.assert_no_secret(*(each.stdout + each.stderr for each in rig.services))

    @pytest.fixture
    def short_sessions(self, cluster, oauth):
        """A listener that soon wants to see a token again."""
        address = cluster.bootstrap("SASL_PLAINTEXT")
        return oauth | {"bootstrap.servers": address, "security.protocol": "SASL_PLAINTEXT"}

    def test_oauth_tokens_expire_mid_run_and_their_server_fails(self, rig, short_sessions, tokens):
        tokens.stated_life_s = 2
        source, out = NumberedInput(rig, "in", 2), rig.topic("out")
        service = rig.start(rig.job([source.topic], out, kafka=short_sessions))
        source.send(10)
        out.await_values(10)
        # Only now do they truly expire, which would have stopped a slow launch.
        tokens.life_s, issued = 2, len(tokens.expiries)
        service.wait_for(lambda: source.send(2) or len(tokens.expiries) > issued + 2, "renewals")

        tokens.fault = down
        service.await_log("warning: will try again: no OAuth token from .*HTTP 503")
        service.wait_for(lambda: source.send(2) or "invalid_token" in service.stderr, "a refusal")
        source.send(10)
        tokens.life_s, tokens.stated_life_s, tokens.fault = 3600, None, None
        out.await_values(sum(map(len, source.sent.values())))
        pages = [service.get(path).text for path in ("/status", "/metrics")]
        service.kill()
        assert_once_in_order(out.read(), source)
        tokens.assert_no_secret(*pages, service.stderr)

    def test_an_oauth_token_that_the_broker_refuses_is_replaced(self, rig, short_sessions, tokens):
        tokens.stated_life_s = 1
        source, out = NumberedInput(rig, "in"), rig.topic("out")
        service = rig.start(rig.job([source.topic], out, kafka=short_sessions))
        source.send(10)
        out.await_values(10)
        answers = [json_answer(200, access_token=tokens.issue("other"), expires_in=3600)]
        tokens.fault = lambda _: answers.pop() if answers else None
        service.await_log("insufficient_scope")
        source.send(10)
        out.await_values(20)
        service.kill()
        assert_once_in_order(out.read(), source)

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            ({"client.secret": CLIENT_SECRET + "x"}, "invalid_client\n.*oauthbearer.client.secret"),
            ({"scope": None}, "insufficient_scope.*\n.*issuer, audience, scope"),
        ],
        ids=["secret", "scope"],
    )
    def test_a_wrong_oauth_grant(self, rig, oauth, tokens, change, cause):
        changed = {f"sasl.oauthbearer.{name}": value for name, value in change.items()}
        job, out = small_job(rig, kafka=oauth | changed)
        assert_refused(rig, job, out, cause)
        tokens.assert_no_secret(rig.services[-1].stderr)

    def test_a_token_server_that_is_down_at_launch(self, rig, oauth, tokens):
        tokens.fault = down
        job, out = small_job(rig, kafka=oauth)
        assert_refused(rig, job, out, "cannot authenticate to Kafka: no OAuth token .*HTTP 503")


@pytest.mark.uninstrumented
def test_the_binary_is_hardened():
    listing = ["readelf", "--wide", "--program-headers", "--dynamic", "--dyn-syms", BINARY]
    facts = subprocess.run(listing, check=True, capture_output=True, text=True).stdout
    for mark in ("GNU_RELRO", "BIND_NOW", r"Flags:.*PIE", "__stack_chk_fail", r"printf_chk"):
        assert re.search(mark, facts), mark
    assert re.search(r"GNU_STACK.* RW ", facts)
