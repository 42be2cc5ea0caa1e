"""Secured brokers and registries: certificates are verified, and secrets stay secret."""

import base64
import re
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pytest
import trustme

from harness import Rig, record
from harness.kafka import Kafka
from harness.proxy import refusal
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
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                "org.apache.kafka.common.security.plain.PlainLoginModule required "
                f'user_weld="{SASL_PASSWORD}";'
            ),
        }
        with Cluster(folder, protocols=["SASL_SSL", "SSL"], properties=properties) as cluster:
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


@pytest.mark.uninstrumented
def test_the_binary_is_hardened():
    listing = ["readelf", "--wide", "--program-headers", "--dynamic", "--dyn-syms", BINARY]
    facts = subprocess.run(listing, check=True, capture_output=True, text=True).stdout
    for mark in ("GNU_RELRO", "BIND_NOW", r"Flags:.*PIE", "__stack_chk_fail", r"printf_chk"):
        assert re.search(mark, facts), mark
    assert re.search(r"GNU_STACK.* RW ", facts)
