"""The entry point against SageMaker's documented contract, on hosts made of namespaces."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack

import boto3
import pytest
import submit_sagemaker
from botocore.stub import Stubber
from harness import FAULTS, PROGRAM, ROOT, descendants, wait_until
from loopback.isolation import clean_environment, only_loopback
from loopback.proxy import proxy_to
from loopback.s3_servers import BUCKET, s3_server
from namespaces import join_network, network, own_network
from reader import digest_in, expected_ids, ids_in
from tokenmill_sagemaker import job, publish

NAMES = ["algo-1", "algo-2", "algo-10"]
# As in the real service, a container's own host name is not the one that the others know it by.
CONTAINER = """
mount -t tmpfs none /opt; mkdir /opt/ml; mount --bind "$1" /opt/ml
mount -t tmpfs none /run; mount -t tmpfs none /dev/shm
mount --bind "$1/hosts" /etc/hosts
mount --bind /dev/null /etc/resolv.conf 2>/dev/null || true
mount --bind /dev/null ~root/.bashrc 2>/dev/null || true
hostname aws
exec /usr/bin/python3 -B -m tokenmill_sagemaker "${@:2}"
"""


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


class Cluster:
    def __init__(self, tool, hosts):
        self.tool = tool
        self.hosts = hosts
        self.disks = [tool.folder / name for name in NAMES]
        self.containers = []
        self.variables = {}

    def provision(self, config, data, channels, **resources):
        """New machines: all that they had is gone, and the inputs have new time stamps."""
        for disk in self.disks:
            shutil.rmtree(disk, ignore_errors=True)
            named = {"current_host": disk.name, "hosts": sorted(d.name for d in self.disks)}
            write_json(disk / config / "resourceconfig.json", named | resources)
            lines = [f"10.77.0.{number} {name}\n" for number, name in enumerate(NAMES, 1)]
            (disk / "hosts").write_text("".join(["127.0.0.1 localhost\n", *lines]))
            for name, source in channels.items():
                (disk / data / name).mkdir(parents=True)
                if source.is_dir():
                    shutil.copytree(source, disk / data / name, dirs_exist_ok=True)
                else:
                    shutil.copy(source, disk / data / name)

    def train(self, channels, settings, checkpoints=None, delay=0, sharded=False):
        self.provision("input/config", "input/data", channels, network_interface_name="eth1")
        how = {"TrainingInputMode": "FastFile"}
        how["S3DistributionType"] = "ShardedByS3Key" if sharded else "FullyReplicated"
        for disk in self.disks:
            write_json(disk / "input/config/inputdataconfig.json", dict.fromkeys(channels, how))
            write_json(disk / "input/config/hyperparameters.json", {"ranks": "1", **settings})
            (disk / "model").mkdir()
            if checkpoints:
                shutil.copytree(checkpoints, disk / "checkpoints")
        self.start(["train"], delay)

    def start(self, arguments, delay=0):
        program = self.tool.folder / "tokenmill"
        slowed = f'LD_PRELOAD="$LD_PRELOAD {FAULTS}" FAULT_READ_MS={delay}'
        program.write_text(f'#!/bin/sh\n{slowed} exec {PROGRAM} "$@"\n')
        shutil.copy(PROGRAM.with_name("libtokenmill_host_name.so"), program.parent)
        program.chmod(0o755)
        environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/run"}
        environment |= {"PYTHONPATH": str(ROOT / "scripts"), "TOKENMILL": str(program)}
        private = ["unshare", "--pid", "--mount-proc", "--uts", "--fork", "--kill-child"]
        self.containers = []
        for host, disk in zip(self.hosts, self.disks, strict=False):
            host.run("ip link set eth1 up")
            command = [*host.enter, *private, "bash", "-ec", CONTAINER, "-", disk, *arguments]
            own = environment | self.variables.get(host, {})
            with (disk / "log").open("w") as log:
                container = subprocess.Popen(command, env=own, stdout=log, stderr=log)
            self.containers.append(container)

    def expect(self, statuses):
        found = [container.wait(60) for container in self.containers]
        assert found == statuses, [(disk / "log").read_text() for disk in self.disks]

    def wait_for_shards(self):
        wait_until(lambda: all(list(disk.glob("**/shards/*.h5")) for disk in self.disks))

    def upload(self, folder, may_clash=False):
        """What S3 holds of one folder of all hosts."""
        bucket = self.tool.folder / "bucket"
        shutil.rmtree(bucket, ignore_errors=True)
        names = []
        for own in (disk / folder for disk in self.disks):
            names += [path.relative_to(own) for path in own.rglob("*") if path.is_file()]
            shutil.copytree(own, bucket, dirs_exist_ok=True)
        assert may_clash or len(names) == len(set(names))
        return bucket


@pytest.fixture
def cluster(tool):
    with network(len(NAMES)) as hosts:
        made = Cluster(tool, hosts)
        yield made
        for container in made.containers:
            container.kill()
            container.wait()


@pytest.mark.cluster
def test_a_training_job_and_one_that_verifies_it(cluster, large, model):
    settings = {"memory_limit": "200M", "overwrite": "true", "ranks": "2", "sagemaker_region": "x"}
    cluster.train({"input": large.path, "tokenizer": model}, settings)
    cluster.expect([0, 0, 0])
    dataset = cluster.upload("model")
    assert digest_in(dataset) == large.digest
    log = (cluster.disks[0] / "log").read_text()
    assert "6 ranks on 3 hosts, with 200.0 MiB" in log

    cluster.train({"input": dataset}, {"command": "verify"})
    cluster.expect([0, 0, 0])
    assert f"digest {large.digest}" in (cluster.disks[0] / "log").read_text()


@pytest.mark.cluster
@pytest.mark.s3
def test_hosts_read_and_write_s3_with_their_own_settings(cluster, large, model):
    folder = cluster.tool.folder
    with only_loopback(), s3_server("seaweedfs", folder / "s3") as s3, ExitStack() as stack:
        servers_network, proxies = stack.enter_context(own_network()), []
        for host in cluster.hosts:
            with host.joined():
                proxies.append(proxy := stack.enter_context(proxy_to(s3.port)))
            proxy.before = lambda _: join_network(servers_network)
            home = folder / f'home "{host.pid}" \\ $x'
            cluster.variables[host] = clean_environment(home, proxy.url)
            del cluster.variables[host]["PATH"], cluster.variables[host]["HOME"]
        words = ["--direct", "--input", s3.put("corpus.jsonl", large.path.read_bytes())]
        words += ["--tokenizer", s3.put(model.name, model.read_bytes())]
        request = request_with(*words, f"--output=s3://{BUCKET}/out")
        assert not {"InputDataConfig", "CheckpointConfig"} & request.keys()
        cluster.train({}, request["HyperParameters"])
        cluster.expect([0, 0, 0])
        assert digest_in(s3.get_folder("out", folder / "copy")) == large.digest
    assert all(any("/shards/" in sent.path for sent in proxy.requests) for proxy in proxies)
    assert not list(cluster.upload("model").iterdir())


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("event", "victim"),
    [("stopped", 2), ("lost", 1), pytest.param("lost", 0, marks=pytest.mark.long)],
)
def test_a_restart_from_the_checkpoints_finishes(cluster, large, model, event, victim):
    channels = {"input": large.path, "tokenizer": model}
    checkpoints = cluster.tool.folder / "none"
    checkpoints.mkdir()
    cluster.train(channels, {"part-size": "300K"}, checkpoints, delay=200)
    cluster.wait_for_shards()
    if event == "stopped":
        os.kill(descendants(cluster.containers[victim].pid)[0], signal.SIGTERM)
        cluster.expect([75, 75, 75])
    else:
        cluster.hosts[victim].run("ip link set eth1 down")  # So it does not even close a socket.
        cluster.containers[victim].kill()
        cluster.expect([-signal.SIGKILL if host == victim else 1 for host in range(3)])
    message = (cluster.disks[victim - 1] / "output/failure").read_text()
    assert event in message
    assert "start the same job again" in message

    cluster.train(channels, {}, cluster.upload("checkpoints", may_clash=True))
    cluster.expect([0, 0, 0])
    dataset = cluster.upload("model")
    assert digest_in(dataset) == large.digest
    assert json.loads((dataset / "report.json").read_text())["parts_reused"] >= 3
    cluster.tool.run("verify", dataset)


@pytest.mark.cluster
def test_a_processing_job_whose_arguments_stay_text(cluster, model):
    corpus = cluster.tool.folder / "a $(b) 'c'.txt"
    corpus.write_text("one:two:three")
    channels = {"corpus": corpus, "tokenizer": model}
    cluster.provision("config", "processing", channels)
    place = "/opt/ml/processing/{}".format
    inputs = [{"InputName": name, "S3Input": {"LocalPath": place(name)}} for name in channels]
    outputs = {"Outputs": [{"S3Output": {"LocalPath": place("output")}}]}
    for disk in cluster.disks:
        config = {"ProcessingInputs": inputs, "ProcessingOutputConfig": outputs}
        write_json(disk / "config/processingjobconfig.json", config)
    cluster.start(["--input", corpus.name, "--separator", ":", "--ranks", "1"])
    cluster.expect([0, 0, 0])
    dataset = cluster.upload("processing/output", may_clash=True)
    assert ids_in(dataset) == expected_ids(model, ["one", "two", "three"])

    cluster.start(["--input", "ü" * 2000])
    cluster.expect([1, 1, 1])
    assert (cluster.disks[1] / "output/message").read_text("utf-8").startswith("cannot read the")


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("settings", "status", "named"),
    [({"colour": "red"}, 2, "--colour"), ({"sharded": ""}, 1, "use FullyReplicated")],
)
def test_a_mistake_reaches_the_failure_file(cluster, corpus, model, settings, status, named):
    cluster.train({"input": corpus, "tokenizer": model}, settings, sharded="sharded" in settings)
    cluster.expect([status] * 3)
    assert all(named in (disk / "output/failure").read_text() for disk in cluster.disks)


@pytest.mark.parametrize("command", ["convert", "verify"])
def test_the_request_is_valid_for_the_api(command, capsys, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    session = boto3.Session("stub", "stub", region_name="us-east-1")
    client = session.client("sagemaker", endpoint_url="http://127.0.0.1:9")
    words = f"""--command {command} --image image --role arn:aws:iam::123456789012:role/job
        --input s3://b/corpus --tokenizer s3://b/t.model --output s3://b/out --name job --spot
        field=a=b""".split()
    arguments = submit_sagemaker.parse_arguments(words)
    with Stubber(client) as stub:
        stub.add_response("create_training_job", {"TrainingJobArn": "arn"})
        submit_sagemaker.submit(client, arguments)
    assert capsys.readouterr().out == "arn\ns3://b/out/job/output/model/\n"

    request = submit_sagemaker.request_for(arguments)
    assert request["InputDataConfig"][0]["InputMode"] == "FastFile"
    assert request["OutputDataConfig"]["CompressionType"] == "NONE"
    assert request["HyperParameters"] == {"command": command, "field": "a=b"}
    assert ("CheckpointConfig" in request) == (command == "convert")


def request_with(*words):
    given = ["--image=i", "--role=r", "--input=s3://b/c", "--output=s3://b/o", *words]
    return submit_sagemaker.request_for(submit_sagemaker.parse_arguments(given))


@pytest.mark.parametrize(
    ("address", "sent", "named"),
    [
        ("s3://b/m/tokenizer.json", "s3://b/m/", "tokenizer.json"),
        ("s3://b/Qwen2.5-7B", "s3://b/Qwen2.5-7B/", None),
        ("s3://b/m/t.model", "s3://b/m/t.model", None),
    ],
)
def test_a_tokenizer_is_sent_with_its_settings(address, sent, named):
    request = request_with("--tokenizer", address)
    assert request["InputDataConfig"][1]["DataSource"]["S3DataSource"]["S3Uri"] == sent
    assert request["HyperParameters"].get("tokenizer") == named


def test_repeated_options_all_reach_the_program(monkeypatch):
    monkeypatch.setattr(job, "PROGRAM", PROGRAM)
    given = [
        "add-token=<a>",
        "role=x=user",
        "add_token=<b>",
        "eos=none",
        "eos=auto",
        'system=["s"]',
    ]
    sent = request_with("--tokenizer=s3://b/m", *given)["HyperParameters"]
    assert sorted(job.as_arguments(sent)[1:]) == sorted(f"--{o.replace('_', '-')}" for o in given)


def test_only_the_files_of_the_dataset_are_published(tool, corpus):
    tool.convert(corpus)
    own = sorted(str(p.relative_to(tool.output)) for p in tool.output.rglob("*") if p.is_file())
    for name in own:
        (tool.output / f"{name}.sagemaker-uploading").touch()
    assert publish.files_in(tool.output) == own
