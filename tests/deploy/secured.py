"""A broker with an authorizer, SASL and TLS. The tests administer it over its PLAINTEXT port."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import trustme
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from deploy.shipped import DEPLOY, load, run
from harness.kafka import Kafka
from harness.tls import broker_keystore
from stack.kafka import Cluster, kafka_java

USER = "orders-all"
PRINCIPAL = f"User:{USER}"
PASSWORD = "a: #test 'password'"
TOOLS = {"kafka-topics.sh": "TopicCommand", "kafka-acls.sh": "AclCommand"}
LOGIN = "org.apache.kafka.common.security"

# An ACL in the admin client's words: resource type, name, pattern type and operation.
Right = tuple[str, str, str, str]


class SecuredCluster(Cluster):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ca_file = folder / "ca.crt"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(str(self.ca_file))
        properties = broker_keystore(authority, folder) | {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                f'{LOGIN}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            ),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                f"{LOGIN}.scram.ScramLoginModule required;"
            ),
        }
        super().__init__(folder, protocols=["SASL_SSL"], properties=properties)

    def start(self) -> None:
        super().start()
        self.kafka = Kafka(self.bootstrap())
        scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        user = UserScramCredentialUpsertion(USER, scram, PASSWORD.encode())
        self.kafka.admin.alter_user_scram_credentials([user])[USER].result()

    def login(self) -> dict[str, str]:
        """PLAIN, as Debian 12's librdkafka is too old for this broker's SCRAM."""
        return {
            "bootstrap.servers": self.bootstrap("SASL_SSL"),
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(self.ca_file),
            "sasl.mechanism": "PLAIN",
            "sasl.username": USER,
            "sasl.password": PASSWORD,
        }

    def provision(self, *arguments: str) -> None:
        """Maven's jars come without Kafka's bin/, whose scripts only start these classes."""
        for tool, main_class in TOOLS.items():
            command = shlex.join(kafka_java(f"org.apache.kafka.tools.{main_class}"))
            (self.folder / tool).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (self.folder / tool).chmod(0o755)
        env = os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        server = f"--bootstrap-server={self.bootstrap()}"
        run(DEPLOY / "kafka/provision", *arguments, server, "--replication-factor", 1, env=env)

    def rights(self) -> set[Right]:
        any_name: Any = None
        anything = AclBindingFilter("ANY", any_name, "ANY", PRINCIPAL, "*", "ANY", "ALLOW")
        return {
            (acl.restype.name, acl.name, acl.resource_pattern_type.name, acl.operation.name)
            for acl in self.kafka.admin.describe_acls(anything).result()
        }

    def grant(self, rights: Iterable[Right]) -> None:
        acls = [AclBinding(*right[:3], PRINCIPAL, "*", right[3], "ALLOW") for right in rights]
        for future in self.kafka.admin.create_acls(acls).values():
            future.result()


def strimzi_rights() -> set[Right]:
    words = {
        "transactionalId": "TRANSACTIONAL_ID",
        "prefix": "PREFIXED",
        "DescribeConfigs": "DESCRIBE_CONFIGS",
    }

    def word(strimzi: str) -> str:
        return words.get(strimzi, strimzi.upper())

    return {
        (word(on["type"]), on["name"], word(on["patternType"]), word(operation))
        for acl in load("kafka/strimzi/user.yaml")["spec"]["authorization"]["acls"]
        for on in [acl["resource"]]
        for operation in acl["operations"]
    }
