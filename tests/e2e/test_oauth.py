"""`registry.oauth`. Kafka's side is in test_security.py, which has the secured broker."""

import re
import threading
import time
from contextlib import closing

import pytest

from harness import record
from harness.oauth import CLIENT_SECRET, TokenServer, json_answer
from harness.proxy import down, refusal
from harness.web import Answer


@pytest.fixture
def tokens():
    with closing(TokenServer()) as server:
        yield server


class Guarded:
    """A job whose registry wants a live token."""

    def __init__(self, rig, tokens, **grant):
        self.rig, self.tokens = rig, tokens
        self.proxy = rig.proxy()
        self.proxy.fault = tokens.guard
        self.source, self.out = rig.topic("in", record("R", n="int")), rig.topic("out")
        self.source.send({"n": 0})
        registry = {"url": self.proxy.url, "oauth": tokens.grant | grant}
        self.job = rig.job([self.source], self.out, registry=registry, log={"level": "debug"})

    def start(self):
        service = self.rig.start(self.job)
        assert self.out.await_values(1) == [{"n": 0}]
        return service

    def send_in_a_new_schema(self):
        self.source.register(record("R", n="long"))
        self.source.send({"n": 1 << 40})

    def finish(self, service):
        assert self.out.await_values(2) == [{"n": 0}, {"n": 1 << 40}]
        pages = [service.get(path).text for path in ("/status", "/metrics", "/readyz")]
        service.stop()
        self.tokens.assert_no_secret(*pages, service.stdout, service.stderr)

    def refused(self):
        service = self.rig.run(self.job, status=1)
        self.tokens.assert_no_secret(service.stdout, service.stderr)
        return service.error


def test_one_token_serves_a_whole_command(rig, tokens):
    guarded = Guarded(rig, tokens)
    rig.run(guarded.job)
    assert guarded.out.await_values(1) == [{"n": 0}]
    assert len(tokens.requests) == 1
    rig.command("plan", guarded.job)
    rig.command("plan", guarded.job, "--json")
    assert len(tokens.requests) == 3
    tokens.assert_no_secret(*(each.stdout + each.stderr for each in rig.services))


@pytest.mark.parametrize("stated", [1, "1"], ids=["number", "string"])
def test_a_token_is_renewed_without_waiting_for_a_401(rig, tokens, stated):
    tokens.stated_life_s = stated
    guarded = Guarded(rig, tokens)
    service = guarded.start()
    old = list(tokens.expiries)
    # The registry would go on taking the old tokens, so only their stated life can end them.
    half_life_over = tokens.expiries[old[-1]] - tokens.life_s + 0.5
    service.wait_for(lambda: time.time() > half_life_over, "half of the token's life")
    guarded.send_in_a_new_schema()
    guarded.finish(service)
    assert guarded.proxy.requests[-1].headers["Authorization"].split()[1] not in old


def test_a_revoked_token_is_replaced_and_the_request_repeated(rig, tokens):
    guarded = Guarded(rig, tokens)
    service = guarded.start()
    tokens.revoke_all()
    guarded.send_in_a_new_schema()
    guarded.out.await_values(2)
    assert service.metric("avroweld_registry_errors_total") == 0
    guarded.finish(service)
    assert len(tokens.requests) == 2


@pytest.mark.parametrize("answer", [refusal(503), json_answer(401, error="invalid_client")])
def test_a_token_server_that_fails_mid_run_is_waited_for(rig, tokens, answer):
    tokens.life_s = 2
    guarded = Guarded(rig, tokens)
    service = guarded.start()
    tokens.fault = lambda _: answer
    service.wait_for(tokens.all_expired, "the last token's end")
    guarded.send_in_a_new_schema()
    service.await_log(f"warning: .*no OAuth token from .*HTTP {answer.status}")
    tokens.assert_no_secret(service.get("/status").text)
    tokens.fault = None
    guarded.finish(service)


def test_a_token_server_that_is_down_at_launch_is_waited_for(rig, tokens):
    tokens.fault = down
    guarded = Guarded(rig, tokens)
    assert "HTTP 503" in rig.command("plan", guarded.job, status=1).error
    service = rig.start(guarded.job)
    service.await_log("no OAuth token from .*HTTP 503")
    tokens.fault = None
    assert guarded.out.await_values(1) == [{"n": 0}]


def test_a_silent_token_server_does_not_hold_up_a_stop(rig, tokens):
    released = threading.Event()
    tokens.fault = lambda _: released.wait() and None
    service = rig.start(Guarded(rig, tokens).job)
    service.wait_for(lambda: tokens.requests, "a request for a token")
    service.stop()
    released.set()
    assert "timed out" not in service.stderr


@pytest.mark.parametrize(
    ("grant", "words"),
    [
        ({"client_secret": CLIENT_SECRET + "x"}, "401, invalid_client\n.*oauth.client_secret"),
        ({"scope": "other"}, "400, invalid_scope\n.*registry.oauth.scope"),
    ],
)
def test_a_wrong_grant_fails_at_once(rig, tokens, grant, words):
    guarded = Guarded(rig, tokens, **grant)
    assert re.search(words, guarded.refused())
    assert len(tokens.requests) == 1
    assert guarded.proxy.requests == []


def test_answers_that_hold_no_usable_token(rig, tokens):
    guarded = Guarded(rig, tokens)
    for answer in [
        Answer(200, b"<html>"),
        Answer(200, b" " * (2 << 20)),
        Answer(404),
        Answer(307, b"", {"Location": guarded.proxy.url}),
        json_answer(200, access_token=""),
        json_answer(200, access_token="abcd\r\nX-More: 1"),
        json_answer(200, access_token="abcd", token_type="mac"),
    ]:
        tokens.fault = lambda _, answer=answer: answer
        assert "registry.oauth.token_url" in guarded.refused()
    assert guarded.proxy.requests == []


def test_a_registry_that_refuses_every_token(rig, tokens):
    guarded = Guarded(rig, tokens)
    guarded.proxy.fault = lambda _: refusal(401)
    assert re.search("HTTP 401\n.*registry.oauth", guarded.refused())


def test_a_token_that_the_registry_echoes_is_masked(rig, tokens):
    guarded = Guarded(rig, tokens)
    guarded.proxy.fault = lambda request: json_answer(500, message=request.headers["Authorization"])
    plan = rig.command("plan", guarded.job, status=1)
    assert "HTTP 500, Bearer [hidden]" in plan.error
    tokens.assert_no_secret(plan.stdout, plan.stderr)
